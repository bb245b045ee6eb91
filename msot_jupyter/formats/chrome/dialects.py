"""What pids, tids and names stand for in each tool's trace."""

import re
from collections import Counter
from functools import lru_cache

from msot_jupyter.formats.chrome.slices import Id, Operands, Slices
from msot_jupyter.hardware.core import PIPE_OF_UNIT, UNITS
from msot_jupyter.trace import Kind, Role

RANGE_LANE = "USERMARK"
THROUGHPUT = "throughput(MB/s)"
OWN_KEY = "msot_jupyter"  # in the envelope of a trace that we wrote

UNIT_OF_PIPE = {pipe: unit for unit, pipe in PIPE_OF_UNIT.items()}
_UNNAMED_CORE = "kernel perf prediction"  # msKPP's, for a model without Core
_STACKING_ROW = re.compile(r"_\d+$")
_OWN_STACKING_ROW = re.compile(r" \(\d+\)$")
_MEMORY = "OUT|GM|UB|L1|L0A|L0B|L0C|BT|FB"
_ROUTE_IN_DETAIL = re.compile(rf"Src:({_MEMORY}),Dst:({_MEMORY})\b", re.IGNORECASE)
_ROUTE_IN_NAME = re.compile(rf"[-_]({_MEMORY})_TO_({_MEMORY})(?![A-Z0-9])")
_ROLES = (
    (re.compile(r"H?SET_(FLAG|EVENT|INTRA_BLOCK|CROSS_CORE)", re.IGNORECASE), Role.SET),
    # cache_time and ccu_time are an instruction's delay before it runs.
    (re.compile(r"H?WAIT_(FLAG|EVENT|INTRA_BLOCK)|(cache|ccu)_time$", re.IGNORECASE), Role.WAIT),
    (re.compile(r"BAR$|(PIPE_)?BARRIER$", re.IGNORECASE), Role.BARRIER),
)


@lru_cache(4096)
def role_of(name: str) -> Role:
    return next((role for pattern, role in _ROLES if pattern.match(name)), Role.WORK)


def path_of(name: str, detail: str = "") -> str | None:
    route = _ROUTE_IN_DETAIL.search(detail) or _ROUTE_IN_NAME.search(name)
    return "_TO_".join(route.groups()).upper().replace("OUT", "GM") if route else None


class Foreign:
    """Any trace: a process is a core, and a thread is a lane."""

    timing = "foreign"

    def __init__(self, slices: Slices, core: str) -> None:
        self.slices = slices
        self.core = core  # for a trace that does not name its own
        lanes = {(str(pid), str(tid)) for pid, tid, _ in slices.labels}
        self._namesakes = Counter((pid, self.thread(pid, tid)) for pid, tid in lanes)
        self._namesakes.update(("", self.process(pid)) for pid in {pid for pid, _ in lanes})

    def process(self, pid: Id) -> str:
        return self._named("process_name", str(pid), "") or _text(pid, "process")

    def thread(self, pid: Id, tid: Id) -> str:
        return self._named("thread_name", str(pid), str(tid)) or _text(tid, "thread")

    def _named(self, event: str, pid: str, tid: str) -> str:
        name = self.slices.metadata.get((event, pid, tid))
        return "" if name is None else str(name)

    def lane(self, pid: Id, tid: Id) -> tuple[str, str]:
        """The core and the unit."""
        core, unit = self.process(pid), self.thread(pid, tid)
        return (
            f"{core} ({pid})" if self._namesakes["", core] > 1 else core,
            f"{unit} ({tid})" if self._namesakes[str(pid), unit] > 1 else unit,
        )

    def kind(self, name: str, unit: str, operands: Operands, detail: str) -> Kind:
        return Kind(name, unit)


class AllCores(Foreign):
    """`msprof op`'s trace of every core, and ours."""

    def __init__(self, slices: Slices, core: str) -> None:
        super().__init__(slices, core)
        own = slices.envelope.get(OWN_KEY)
        self._own = isinstance(own, dict)
        simulated = any(operands.pc_addr is not None for operands in slices.operands)
        self.timing = "simulator" if simulated else "measured"
        if isinstance(own, dict) and own.get("timing") in ("device", "mskpp", "foreign"):
            self.timing = own["timing"]

    def lane(self, pid: Id, tid: Id) -> tuple[str, str]:
        unit = self.thread(pid, tid)
        unit = _OWN_STACKING_ROW.sub("", unit) if self._own else unit
        if not self._own and unit.upper() in (*UNITS, RANGE_LANE):
            unit = unit.upper()
        return self.process(pid), RANGE_LANE if unit == "USEMASK" else unit

    def kind(self, name: str, unit: str, operands: Operands, detail: str) -> Kind:
        size = operands.process_bytes or operands.size
        size = size if size and 0 < size < 2**63 else None
        ops = operands.ops if operands.ops and 0 < operands.ops < 2**63 else None
        return Kind(name, unit, role_of(name), size, ops, path_of(name, detail))


class OneCore(AllCores):
    """The simulator's trace of one core: a process is a pipe, and a thread only a row to stack slices in."""

    def lane(self, pid: Id, tid: Id) -> tuple[str, str]:
        process, thread = self.process(pid), self.thread(pid, tid)
        # Pipes that only the 950 has share pid 0, and warp n has pid n, which may be a pipe's too.
        unit = process
        if thread.startswith("WARP_"):
            unit = "_".join(thread.split("_")[:2])
        elif _STACKING_ROW.search(thread):
            unit = _STACKING_ROW.sub("", thread)
        # The other files of the same run count SCALARLDST's instructions under SCALAR.
        return self.core, {"SCALARLDST": "SCALAR", "USEMASK": RANGE_LANE}.get(unit, unit)


class Mskpp(AllCores):
    def __init__(self, slices: Slices, core: str) -> None:
        super().__init__(slices, core)
        self.timing = "mskpp"

    def lane(self, pid: Id, tid: Id) -> tuple[str, str]:
        core, pipe = self.process(pid), self.thread(pid, tid)
        return "" if core == _UNNAMED_CORE else core, UNIT_OF_PIPE.get(pipe, pipe)


def dialect_of(slices: Slices, core: str) -> Foreign:
    threads = {str(name) for (event, _, _), name in slices.metadata.items() if event == "thread_name"}
    if threads & UNIT_OF_PIPE.keys() and any(operands.cycles is not None for operands in slices.operands):
        return Mskpp(slices, core)
    addressed = any(operands.pc_addr is not None for operands in slices.operands)
    if addressed and all(str(pid).isdecimal() for pid, _, _ in slices.labels) and slices.metadata:
        return OneCore(slices, core)
    if addressed or slices.envelope.get("profilingType") == "op":
        return AllCores(slices, core)
    return Foreign(slices, core)


def _text(value: Id, default: str) -> str:
    return default if value in (None, "None") else str(value).strip()
