"""Base Info and Core Occupancy: what ran, and how evenly the cores shared it."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from msot_jupyter.analysis.summary import microseconds, timing_label
from msot_jupyter.analysis.totals import (
    core_count,
    core_counters,
    op_type,
    slowest_core_us,
    to_cycles,
    total_of,
)
from msot_jupyter.analysis.verdict import judged_us
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.trace import BaseInfo, CoreCounters

# Imbalance matters when sharing the work evenly could save this much of the run.
WORTH_BALANCING = 0.05
# Where it does, a core's traffic or hit rate this far from the mean is flagged as a possible cause.
FAR_FROM_MEAN = 0.1


class CoreLoad(NamedTuple):
    core: str
    kind: str
    block: int | None
    duration_us: float
    cycles: float | None
    gm_bytes: float | None  # read and written: Insight's throughput
    l2_hit_rate: float | None


class Imbalance(NamedTuple):
    kind: str  # of core
    slowest: str
    over_mean: float  # how much longer than the mean the slowest core runs: 0.25 is a quarter
    at_stake: float  # the share of the run that an even split could save


def base_info(run: Run) -> dict[str, str]:
    """Insight's Base Info, by label. What the run does not record is left out."""
    trace = run.trace
    info = trace.report.info or BaseInfo()
    kind = op_type(run) or info.op_type
    if info.op_type not in (None, kind):
        kind = f"{kind} (recorded as {info.op_type})"
    values = {
        "Name": trace.name,
        "Duration": microseconds(trace.duration_us),
        "Cycles": to_cycles(run, trace.duration_us),
        "Op Type": kind,
        "Chip": trace.chip.name if trace.chip else info.soc,
        "Clock": f"{trace.mhz:.0f} MHz" if trace.mhz else None,
        "Timing": timing_label(run),
        "Cores": core_count(core_counters(run)),
        "Instructions": None if trace.events is None else len(trace.events),
        "Block Dim": info.block_dim,
        "Mix Block Dim": info.mix_block_dim,
        "Device ID": None if info.device is None else str(info.device),
        "Process ID": None if info.pid is None else str(info.pid),
    }
    return {
        label: f"{value:,}" if isinstance(value, int) else value
        for label, value in values.items()
        if value is not None
    }


def _gm_bytes(core: CoreCounters) -> float | None:
    if core.gm_bytes is not None:
        return core.gm_bytes
    return total_of(size for path, size in core.bytes.items() if "GM" in path and "L2" not in path)


@once_per_run
def core_loads(run: Run) -> Sequence[CoreLoad]:
    return [
        CoreLoad(at.core, at.kind, at.block, at.duration_us, at.cycles, _gm_bytes(at), at.l2_hit_rate)
        for at in core_counters(run)
    ]


def cores_by_kind(run: Run) -> dict[str, list[CoreLoad]]:
    kinds = defaultdict(list)
    for load in core_loads(run):
        kinds[load.kind].append(load)
    return dict(sorted(kinds.items()))


def cores_on_chip(run: Run, kind: str) -> int | None:
    chip = run.trace.chip
    return None if chip is None else chip.vector_cores if kind == "vector" else chip.cube_cores


def imbalances(run: Run) -> list[Imbalance]:
    """One for each kind of core whose uneven share of the work lengthens the run."""
    kinds, margin = cores_by_kind(run), WORTH_BALANCING * judged_us(run)
    means = {kind: fmean(load.duration_us for load in loads) for kind, loads in kinds.items()}
    # However evenly one kind shares its work, the run lasts as long as the other kind needs.
    shortest, longest = max(means.values(), default=0), slowest_core_us(run)
    found = []
    for kind, loads in kinds.items():
        slowest = max(loads, key=lambda load: load.duration_us)
        saved = slowest.duration_us - shortest
        if means[kind] and saved >= margin and slowest.duration_us >= longest - margin:
            over_mean = slowest.duration_us / means[kind] - 1
            found.append(Imbalance(kind, slowest.core, over_mean, saved / judged_us(run)))
    return found


class Standing(NamedTuple):
    """One core among those of its kind, by one metric."""

    core: str
    value: float | None
    of_largest: float  # 0 to 1
    flag: int  # 1 for a core that holds the run up, -1 for one with time to spare, else 0


def standings(run: Run, kind: str, metric: str) -> list[Standing]:
    """`metric` is a field of CoreLoad. Nothing is flagged unless the imbalance matters."""
    loads = cores_by_kind(run)[kind]
    values = [getattr(load, metric) for load in loads]
    known = [value for value in values if value is not None] or [0]
    mean, largest = fmean(known), max(known)
    imbalance = next((found for found in imbalances(run) if found.kind == kind), None)
    margin = FAR_FROM_MEAN * mean
    if imbalance and metric in ("cycles", "duration_us"):
        margin = (largest - mean) * WORTH_BALANCING / imbalance.at_stake
    worse = -1 if metric == "l2_hit_rate" else 1

    def flag(value: float | None) -> int:
        if imbalance is None or value is None or not mean or abs(value - mean) < margin:
            return 0
        return worse if value > mean else -worse

    return [
        Standing(load.core, value, (value or 0) / (largest or 1), flag(value))
        for load, value in zip(loads, values, strict=True)
    ]
