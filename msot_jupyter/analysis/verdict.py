"""What limits a run: compute, memory or latency, and on which pipe."""

from math import isclose
from typing import NamedTuple

from msot_jupyter.analysis.memory import gm_share
from msot_jupyter.analysis.totals import NOT_PIPES, core_counters, working_cores
from msot_jupyter.simulate.run import Run, once_per_run

# msOpProf's threshold. A pipe that is busy for less of the run than this leaves room to overlap more.
SATURATED = 0.8
MEMORY_UNITS = ("MTE1", "MTE2", "MTE3", "FIXP")
# The verdict names idle cores if this share of them ends within this share of the bottleneck core's time.
_MANY_CORES, _NEARLY_IDLE = 0.25, 0.1


class Bottleneck(NamedTuple):
    bound: str  # "compute", "memory" or "latency"
    unit: str  # the busiest pipe
    core: str  # the core on which it is busiest
    share: float  # of the run, 0 to 1, for which that pipe is busy


def judged_us(run: Run, core: str | None = None) -> float:
    """The time that the busy times of a core, by default the slowest, are set against.

    A device's counters come from replays of the kernel, which can be far shorter than the timed launch.
    So they are set against their core's own time, unless that is under half of the task.
    """
    own = max((at.duration_us for at in core_counters(run) if core in (None, at.core)), default=0)
    replayed = run.trace.timing == "measured" and own > run.trace.duration_us / 2
    return own if replayed else max(run.trace.duration_us, own)


def _gm_share(run: Run) -> float:
    """Of the bandwidth that the cores share. Many cores can fill it while no one pipe is saturated."""
    return (gm_share(run) or 0) if run.trace.timing == "device" else 0


def _may_hide_a_bound(run: Run, core: str) -> bool:
    """Whether a pipe that the files leave out could be saturated."""
    if run.trace.timing != "measured":
        return False
    own = next(at for at in core_counters(run) if at.core == core)
    has_both = "MTE2" in own.busy_us and not {"CUBE", "VECTOR"}.isdisjoint(own.busy_us)
    return not has_both and own.duration_us >= SATURATED * judged_us(run, core)


@once_per_run
def bottleneck(run: Run) -> Bottleneck | None:
    """None if no pipe is known to have worked, or too few to tell."""
    lanes = [
        (busy, unit, core.core)
        for core in working_cores(run)
        for unit, busy in core.busy_us.items()
        if busy > 0 and unit not in NOT_PIPES
    ]
    if not lanes or run.trace.timing == "foreign":
        return None
    busy, unit, core = max(lanes, key=lambda lane: lane[0])
    share = busy / max(judged_us(run, core), busy)
    if share < SATURATED and _may_hide_a_bound(run, core):
        return None
    if share < SATURATED:
        bound = "memory" if unit in MEMORY_UNITS and _gm_share(run) >= SATURATED else "latency"
    else:  # as in msOpProf, a kernel that waits for its scalar unit is latency bound
        bound = "memory" if unit in MEMORY_UNITS else "compute" if unit in ("CUBE", "VECTOR") else "latency"
    return Bottleneck(bound, unit, core, share)


def verdict(run: Run) -> str:
    """The bottleneck in one sentence."""
    found = bottleneck(run)
    if found is None:
        if run.trace.events is None:
            return "no verdict: the files do not give each pipe's busy time"
        return (
            "no verdict: no AI Core pipe is known to have worked"
            if run.trace.events
            else "no instructions were issued"
        )
    return _limit(run, found) + _idle_cores(run, found.core)


def _idle_cores(run: Run, busiest: str) -> str:
    cores = working_cores(run)
    own = next(at for at in cores if at.core == busiest)
    times = [at.duration_us for at in cores if at.kind == own.kind]
    idle = sum(time < _NEARLY_IDLE * own.duration_us for time in times)
    is_telling = idle >= _MANY_CORES * len(times) and run.part is None
    return f", while {idle} of {len(times)} {own.kind} cores do almost nothing" * is_telling


def _limit(run: Run, found: Bottleneck) -> str:
    bound, unit, core, share = found
    time = "the run" if isclose(judged_us(run, core), run.trace.duration_us) else "its core's time"
    if share >= SATURATED:
        return f"{bound} bound: {unit} is busy for {share:.0%} of {time}"
    if bound == "memory":
        return (
            f"memory bound: traffic is {_gm_share(run):.0%} of GM's bandwidth, and {unit} is the busiest pipe"
        )
    return f"latency bound: the busiest pipe, {unit}, works for only {share:.0%} of {time}"
