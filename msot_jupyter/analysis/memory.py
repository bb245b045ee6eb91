"""Memory Workload: the bytes that moved along each path, and how near its peak each path ran."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from msot_jupyter.analysis.totals import (
    GB,
    core_counters,
    gb_per_s,
    ratio,
    reads_gm,
    total_of,
    totals,
    working_cores,
)
from msot_jupyter.hardware.chips import CHIPS
from msot_jupyter.hardware.core import UNIT_OF_PATH
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.trace import CoreCounters

# These two are the whole chip's. Every other path is inside a core, or between a core and L2.
CHIP_PATHS = ("GM_TO_L2", "L2_TO_GM")
# Bytes a cycle through the ports that have no measured peak, from msOpProf's roofline.
VECTOR_PORT_BYTES = 512

# The bytes of one request, as the hardware's counters count them.
_REQUEST_BYTES = {
    "L2_TO_GM": 512,
    "GM_TO_L1": 256,
    "L1_TO_L0A": 256,
    "GM_TO_L0A": 256,
    "L0A_TO_CUBE": 512,
    "L0B_TO_CUBE": 512,
    "CUBE_TO_L0C": 1024,
    "L0C_TO_CUBE": 1024,
    "UB_TO_VECTOR": 256,
    "VECTOR_TO_UB": 256,
}
_USUAL_REQUEST_BYTES = 128


class PathLoad(NamedTuple):
    path: str  # GM_TO_UB. A core reaches GM through L2
    bytes: float | None  # of all the cores
    requests: int | None
    gb_per_s: float | None  # the mean of the cores that use it; for CHIP_PATHS, all the cores together
    peak_gb_per_s: float | None
    peak_share: float | None  # 0 to 1. The CHIP_PATHS share one peak: see `gm_share`
    active_gb_per_s: float | None  # while a transfer is running
    transfers: int | None  # instructions


def l2_hit_rate(run: Run) -> float | None:
    """Of a model's bytes read from GM, or of all measured requests."""
    trace = run.trace
    if run.part is None and trace.l2_hit_rate is not None:
        return trace.l2_hit_rate
    rates = [
        (core.l2_hit_rate, _l2_traffic(run, core))
        for core in working_cores(run)
        if core.l2_hit_rate is not None
    ]
    if not rates:
        return trace.l2_hit_rate if trace.timing == "measured" else None
    values, weights = zip(*rates, strict=True)
    return fmean(values, weights if any(weights) else None)


def _l2_traffic(run: Run, core: CoreCounters) -> float:
    """The bytes that the core's hit rate is a share of."""
    if run.trace.timing == "measured":
        return core.gm_bytes or 0
    return sum(size for path, size in core.bytes.items() if reads_gm(path) and path not in CHIP_PATHS)


@once_per_run
def path_bytes(run: Run) -> dict[str, float]:
    """Totals over the cores."""
    moved: defaultdict[str, float] = defaultdict(float)
    for core in core_counters(run):
        for path, size in core.bytes.items():
            moved[path] += size
    return dict(moved)


def peak_gb_per_s(run: Run, path: str) -> float | None:
    chip, mhz = run.trace.chip, run.trace.mhz
    if path in ("UB_TO_VECTOR", "VECTOR_TO_UB") and mhz:
        return VECTOR_PORT_BYTES * mhz * 1e6 / GB
    # Some releases count L2 hits as traffic with GM, so measured figures cannot be set against its peak.
    if chip is None or (path in CHIP_PATHS and run.trace.timing == "measured"):
        return None
    return chip.hbm_tb_per_s * 1e12 / GB if path in CHIP_PATHS else chip.path_gb_per_s.get(path)


def _core_rate(core: CoreCounters, path: str) -> float | None:
    return core.gb_per_s.get(path, gb_per_s(core.bytes.get(path), core.duration_us))


def _chip_rate(run: Run, path: str) -> float:
    rate = gb_per_s(path_bytes(run).get(path), run.trace.duration_us)
    return sum(core.gb_per_s.get(path, 0) for core in core_counters(run)) if rate is None else rate


@once_per_run
def path_loads(run: Run) -> Sequence[PathLoad]:
    """From GM inwards, then outwards again."""
    counters, moved = core_counters(run), path_bytes(run)
    active_us: defaultdict[str, float] = defaultdict(float)
    transfers: defaultdict[str, int] = defaultdict(int)
    for _, kind, count, ticks, *_ in totals(run):
        if kind.path:
            active_us[kind.path] += ticks / run.trace.ticks_per_us
            transfers[kind.path] += count
    loads = []
    for path in sorted({*moved, *(path for core in counters for path in core.gb_per_s)}, key=_path_order):
        size, peak = moved.get(path), peak_gb_per_s(run, path)
        rates = {at: rate for at, core in enumerate(counters) if (rate := _core_rate(core, path))}
        if path in CHIP_PATHS:
            rate = _chip_rate(run, path)
            share = ratio(rate, peak)
        else:
            rate = fmean(rates.values()) if rates else 0.0
            stored = [counters[at].peak_share[path] for at in rates if path in counters[at].peak_share]
            share = fmean(stored) if stored else ratio(rate, peak)
            peak = ratio(rate, share) if stored else peak
        requests = total_of(core.requests.get(path) for core in counters)
        if requests is None and size is not None:
            requests = round(size / _REQUEST_BYTES.get(path, _USUAL_REQUEST_BYTES))
        active = gb_per_s(size, active_us.get(path))
        loads.append(PathLoad(path, size, requests, rate, peak, share, active, transfers.get(path)))
    return loads


def gm_share(run: Run) -> float | None:
    """Of GM's peak bandwidth, by reads and writes together."""
    return total_of(load.peak_share for load in path_loads(run) if load.path in CHIP_PATHS)


def shared_share(run: Run) -> float:
    """Of the bandwidth of GM or of L2, whichever the cores together come nearer to filling."""
    if run.part and len(core_counters(run)) < len(core_counters(run.whole)):
        run = run.whole  # the cores that the part leaves out take their share too
    moved = sum(size for path, size in path_bytes(run).items() if "GM" in path and path not in CHIP_PATHS)
    tb_per_s, chip = moved / run.trace.duration_us / 1e6, run.trace.chip
    if chip and (from_gm := gm_share(run)) is not None:
        return max(from_gm, tb_per_s / chip.l2_tb_per_s)
    # Nothing tells how much of it L2 served, or even the chip, so assume the worst.
    return tb_per_s / min(known.hbm_tb_per_s for known in ([chip] if chip else CHIPS))


def pipe_share(run: Run, core: CoreCounters, unit: str) -> float | None:
    """Of the bandwidth of one pipe of one core, whose paths take turns. None if no peak is known."""
    paths = [path for path in {*core.bytes, *core.peak_share} if UNIT_OF_PATH.get(path) == unit]
    return total_of(
        core.peak_share.get(path, ratio(_core_rate(core, path), peak_gb_per_s(run, path))) for path in paths
    )


def pipe_bytes(core: CoreCounters, unit: str) -> float:
    return sum(size for path, size in core.bytes.items() if UNIT_OF_PATH.get(path) == unit)


def mean_transfer_bytes(core: CoreCounters, unit: str) -> float | None:
    return ratio(pipe_bytes(core, unit), core.instructions.get(unit))


_INWARDS = ("GM", "L2", "L1", "L0A", "L0B", "CUBE", "L0C", "UB", "VECTOR")


def _path_order(path: str) -> tuple[bool, int, int, str]:
    source, target = (
        _INWARDS.index(end) if end in _INWARDS else len(_INWARDS) for end in path.partition("_TO_")[::2]
    )
    return (False, target, source, path) if source <= target else (True, -source, -target, path)


class MemoryLoad(NamedTuple):
    """All that the memory diagram shows."""

    paths: Sequence[PathLoad]
    l2_hit_rate: float | None
    utilization: dict[str, float | None]  # of CUBE and VECTOR, over the cores that use them


def memory_load(run: Run) -> MemoryLoad:
    utilization = {}
    for unit in ("CUBE", "VECTOR"):
        cores = [core for core in core_counters(run) if unit in core.busy_us]
        utilization[unit] = ratio(sum(at.busy_us[unit] for at in cores), sum(at.duration_us for at in cores))
    return MemoryLoad(path_loads(run), l2_hit_rate(run), utilization)
