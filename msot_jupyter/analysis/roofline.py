"""Roofline: the operator's point under the roof of each memory, transfer and pipe."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msot_jupyter.analysis.memory import CHIP_PATHS, VECTOR_PORT_BYTES, path_bytes
from msot_jupyter.analysis.occupancy import cores_on_chip
from msot_jupyter.analysis.totals import GB, core_counters, operations, totals
from msot_jupyter.hardware.core import CUBE_MACS_PER_CYCLE, VECTOR_BYTES_PER_CYCLE
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import RooflinePoint

VIEWS = ("Memory Unit", "Memory Transfer", "Pipeline")

_TO_L0A, _TO_L0B = ("L1_TO_L0A", "GM_TO_L0A"), ("L1_TO_L0B", "GM_TO_L0B")
_VECTOR_PORTS = ("UB_TO_VECTOR", "VECTOR_TO_UB")
_FROM_L0C = ("L0C_TO_GM", "L0C_TO_L1")
_TO_L1, _FROM_L1 = ("GM_TO_L1", "L0C_TO_L1"), ("L1_TO_L0A", "L1_TO_L0B", "L1_TO_GM", "L1_TO_BT", "L1_TO_FB")


class _Roof(NamedTuple):
    view: str
    unit: str
    name: str
    paths: Sequence[str]  # whose bytes count
    port_bytes: int = 0  # the port's bytes a cycle. If 0, the paths share a pipe, each at its own peak


# Names and port widths are msOpProf's.
_ROOFS = (
    _Roof("Memory Unit", "CUBE", "L1 Read + Write", _TO_L1 + _FROM_L1, 512),
    _Roof("Memory Unit", "CUBE", "Write to L1", _TO_L1, 256),
    _Roof("Memory Unit", "CUBE", "Read from L1", _FROM_L1, 256),
    _Roof("Memory Unit", "CUBE", "Write to L0A", _TO_L0A, 256),
    _Roof("Memory Unit", "CUBE", "Write to L0B", _TO_L0B, 128),
    _Roof("Memory Unit", "CUBE", "Read from L0C", _FROM_L0C, 128),
    _Roof("Memory Unit", "VECTOR", "UB Read + Write", ("GM_TO_UB", "UB_TO_GM", *_VECTOR_PORTS), 512),
    _Roof("Memory Unit", "VECTOR", "Read from UB", ("UB_TO_GM",), 128),
    _Roof("Memory Unit", "VECTOR", "Write to UB", ("GM_TO_UB",), 128),
    _Roof("Memory Unit", "VECTOR", "Vector Read UB", ("UB_TO_VECTOR",), VECTOR_PORT_BYTES),
    _Roof("Memory Unit", "VECTOR", "Vector Write UB", ("VECTOR_TO_UB",), VECTOR_PORT_BYTES),
    _Roof("Memory Transfer", "CUBE", "GM to L1", ("GM_TO_L1",)),
    _Roof("Memory Transfer", "CUBE", "GM/L1 to L0A", _TO_L0A),
    _Roof("Memory Transfer", "CUBE", "GM/L1 to L0B", _TO_L0B),
    _Roof("Memory Transfer", "CUBE", "L0C to GM", ("L0C_TO_GM",)),
    _Roof("Memory Transfer", "CUBE", "L0C to L1", ("L0C_TO_L1",)),
    _Roof("Memory Transfer", "CUBE", "L1 to GM", ("L1_TO_GM",)),
    _Roof("Memory Transfer", "VECTOR", "GM to UB", ("GM_TO_UB",)),
    _Roof("Memory Transfer", "VECTOR", "UB to GM", ("UB_TO_GM",)),
    _Roof("Pipeline", "CUBE", "MTE1", ("L1_TO_L0A", "L1_TO_L0B")),
    _Roof("Pipeline", "CUBE", "MTE2", ("GM_TO_L1", "GM_TO_L0A", "GM_TO_L0B")),
    _Roof("Pipeline", "CUBE", "MTE3", ("L1_TO_GM",)),
    _Roof("Pipeline", "CUBE", "FIXP", _FROM_L0C),
    _Roof("Pipeline", "VECTOR", "MTE2", ("GM_TO_UB",)),
    _Roof("Pipeline", "VECTOR", "MTE3", ("UB_TO_GM",)),
)


class _Work(NamedTuple):
    """What the cube or the vector units did, and what `cores` of them could do."""

    ops: float
    cores: int
    peak_name: str
    peak_tops: float


def is_one_core(run: Run) -> bool:
    """Whether it is one chosen core or a model without Core, rather than a launch on one core."""
    return len(core_counters(run)) == 1 and (run.part is not None or core_counters(run)[0].core == "")


def roofline_points(run: Run, *, whole_chip: bool | None = None) -> Sequence[RooflinePoint]:
    """Of a measured run, the points that its profiler stored. Empty without arithmetic, a chip or a clock.

    The roofs are the whole chip's, as in msOpProf, or else those of the cores in use.
    """
    if run.trace.timing == "measured":
        return run.trace.report.roofline
    return list(_points(run, not is_one_core(run) if whole_chip is None else whole_chip))


def _points(run: Run, whole_chip: bool) -> Iterator[RooflinePoint]:
    trace, moved = run.trace, path_bytes(run)
    if not (trace.chip and trace.mhz and trace.duration):
        return
    work = {unit: found for unit in ("CUBE", "VECTOR") if (found := _work(run, unit, trace.mhz, whole_chip))}
    if not work:
        return

    def point(view: str, chart: str, name: str, size: float, slope: float, did: _Work) -> RooflinePoint:
        intensity, tops = did.ops / size, did.ops / trace.duration_us / 1e6
        share = tops / min(did.peak_tops, intensity * slope)
        return RooflinePoint(view, chart, name, slope, did.peak_name, did.peak_tops, intensity, tops, share)

    ops, cores, names, peaks = zip(*work.values(), strict=True)
    both = _Work(sum(ops), sum(cores), " + ".join(names), sum(peaks))
    outer = sum(moved.get(path, 0) for path in CHIP_PATHS)
    inner = sum(size for path, size in moved.items() if "GM" in path and path not in CHIP_PATHS)
    if outer:
        yield point("Memory Unit", "GM/L2", "GM Read + Write", outer, trace.chip.hbm_tb_per_s, both)
    if inner:
        yield point("Memory Unit", "GM/L2", "L2 Read + Write", inner, trace.chip.l2_tb_per_s, both)
    for view, unit, name, paths, port_bytes in _ROOFS:
        used = [path for path in paths if moved.get(path)]
        if unit in work and used:
            size, peak_of = sum(moved[path] for path in used), trace.chip.path_gb_per_s
            per_core = port_bytes * trace.mhz * 1e6 or size * GB / sum(moved[at] / peak_of[at] for at in used)
            slope = per_core * work[unit].cores / 1e12
            yield point(view, f"{view}({unit.title()})", name, size, slope, work[unit])


def _ops_per_cycle(unit: str, dtype: str) -> float:
    if unit == "CUBE":
        return 2 * CUBE_MACS_PER_CYCLE.get(dtype, CUBE_MACS_PER_CYCLE["FP16"])
    return VECTOR_BYTES_PER_CYCLE * 8 / BITS.get(dtype, 16)


def _work(run: Run, unit: str, mhz: float, whole_chip: bool) -> _Work | None:
    working = [core for core in core_counters(run) if core.ops.get(unit)]
    if not working:
        return None
    ops = sum(core.ops[unit] for core in working)
    by_dtype: defaultdict[str, float] = defaultdict(float)
    for _, kind, count, *_ in totals(run):
        if kind.unit == unit and kind.ops and kind.dtype:
            by_dtype[kind.dtype] += count * operations(kind)
    # With several dtypes, the peak is all operations over the fewest cycles that they need.
    cycles = {dtype: count / _ops_per_cycle(unit, dtype) for dtype, count in sorted(by_dtype.items())}
    rate = sum(by_dtype.values()) / sum(cycles.values()) if cycles else _ops_per_cycle(unit, "FP16")
    shares = [f"{dtype} {needed / sum(cycles.values()):.0%}" for dtype, needed in cycles.items()]
    mix = ", ".join(shares if len(shares) > 1 else cycles) or "FP16 assumed"
    on_chip = cores_on_chip(run, unit.lower()) or len(working)
    cores = on_chip if whole_chip else min(len(working), on_chip)
    return _Work(ops, cores, f"{cores} × {unit.title()} ({mix})", rate * mhz * cores / 1e6)


def ridge(point: RooflinePoint) -> float:
    """The intensity at which the sloping roof meets the flat one."""
    return point.peak_tops / point.tb_per_s


def roof_at(point: RooflinePoint, intensity: float) -> float:
    return min(point.peak_tops, intensity * point.tb_per_s)


def nearest_roof(points: Sequence[RooflinePoint]) -> RooflinePoint | None:
    return max((point for point in points if point.ratio), key=lambda point: point.ratio or 0, default=None)
