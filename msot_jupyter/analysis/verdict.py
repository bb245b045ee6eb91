"""What limits a run: compute, memory or latency, and on which pipe."""

from typing import NamedTuple

from msot_jupyter.analysis.run import Run, once_per_run
from msot_jupyter.analysis.totals import NOT_PIPES, core_counters

# msOpProf's threshold. A pipe that is busy for less of the run than this leaves room to overlap more.
SATURATED = 0.8
MEMORY_UNITS = ("MTE1", "MTE2", "MTE3", "FIXP")


class Bottleneck(NamedTuple):
    bound: str  # "compute", "memory" or "latency"
    unit: str  # the busiest pipe
    core: str  # the core on which it is busiest
    share: float  # of the whole run, 0 to 1, for which that pipe is busy


@once_per_run
def bottleneck(run: Run) -> Bottleneck | None:
    """None if no pipe is known to have worked."""
    lanes = [
        (busy, unit, core.core)
        for core in core_counters(run)
        for unit, busy in core.busy_us.items()
        if busy > 0 and unit not in NOT_PIPES
    ]
    if not lanes or run.trace.timing == "foreign":
        return None
    busy, unit, core = max(lanes, key=lambda lane: lane[0])
    share = busy / max(run.trace.duration_us, busy)
    bound = "latency" if share < SATURATED else "memory" if unit in MEMORY_UNITS else "compute"
    return Bottleneck(bound, unit, core, share)


def verdict(run: Run) -> str:
    """The bottleneck in one sentence."""
    found = bottleneck(run)
    if found is None:
        ran = run.trace.events or run.trace.duration
        return "no verdict: no pipe's busy time is known" if ran else "no instructions were issued"
    if found.bound == "latency":
        return f"latency bound: the busiest pipe, {found.unit}, works for only {found.share:.0%} of the run"
    return f"{found.bound} bound: {found.unit} is busy for {found.share:.0%} of the run"
