"""What limits a run: compute, memory or latency, and on which pipe."""

from math import isclose
from typing import NamedTuple

from msot_jupyter.analysis.memory import path_bytes
from msot_jupyter.analysis.run import Run, once_per_run
from msot_jupyter.analysis.totals import NOT_PIPES, core_counters, working_cores

# msOpProf's threshold. A pipe that is busy for less of the run than this leaves room to overlap more.
SATURATED = 0.8
MEMORY_UNITS = ("MTE1", "MTE2", "MTE3", "FIXP")


class Bottleneck(NamedTuple):
    bound: str  # "compute", "memory" or "latency"
    unit: str  # the busiest pipe
    core: str  # the core on which it is busiest
    share: float  # of the run, 0 to 1, for which that pipe is busy


def judged_us(run: Run) -> float:
    """The time that a pipe's busy time is set against.

    A device's counters come from replays of the kernel, which can be far shorter than the timed launch.
    So they are set against the slowest core's own time, unless the launch is most of the task.
    """
    slowest = max((core.duration_us for core in core_counters(run)), default=0)
    replayed = run.trace.timing == "measured" and slowest > run.trace.duration_us / 2
    return slowest if replayed else max(run.trace.duration_us, slowest)


def _gm_share(run: Run) -> float:
    """Of the bandwidth that the cores share. Many cores can fill it while no one pipe is saturated."""
    trace, moved = run.trace, path_bytes(run)
    if trace.timing != "device" or trace.chip is None:
        return 0
    # A kernel whose reads stay in L2 keeps its writes there too.
    size = moved.get("GM_TO_L2", 0) + moved.get("L2_TO_GM", 0) * (1 - (trace.l2_hit_rate or 0))
    return size / (trace.duration_us * trace.chip.hbm_tb_per_s * 1e6)


@once_per_run
def bottleneck(run: Run) -> Bottleneck | None:
    """None if no pipe is known to have worked."""
    lanes = [
        (busy, unit, core.core)
        for core in working_cores(run)
        for unit, busy in core.busy_us.items()
        if busy > 0 and unit not in NOT_PIPES
    ]
    if not lanes or run.trace.timing == "foreign":
        return None
    busy, unit, core = max(lanes, key=lambda lane: lane[0])
    share = busy / max(judged_us(run), busy)
    if share < SATURATED:
        bound = "memory" if unit in MEMORY_UNITS and _gm_share(run) >= SATURATED else "latency"
    else:  # as in msOpProf, a kernel that waits for its scalar unit is latency bound
        bound = "memory" if unit in MEMORY_UNITS else "compute" if unit in ("CUBE", "VECTOR") else "latency"
    return Bottleneck(bound, unit, core, share)


def verdict(run: Run) -> str:
    """The bottleneck in one sentence."""
    found = bottleneck(run)
    if found is None:
        ran = run.trace.events is None or len(run.trace.events)
        return "no verdict: no AI Core pipe is known to have worked" if ran else "no instructions were issued"
    bound, unit, _, share = found
    time = "the run" if isclose(judged_us(run), run.trace.duration_us) else "the slowest core's time"
    if share >= SATURATED:
        return f"{bound} bound: {unit} is busy for {share:.0%} of {time}"
    if bound == "memory":
        return (
            f"memory bound: traffic is {_gm_share(run):.0%} of GM's bandwidth, and {unit} is the busiest pipe"
        )
    return f"latency bound: the busiest pipe, {unit}, works for only {share:.0%} of {time}"
