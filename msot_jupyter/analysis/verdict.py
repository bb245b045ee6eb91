"""What limits a run: compute, memory or latency, and on which pipe."""

from math import isclose
from typing import NamedTuple

from msot_jupyter.analysis.memory import gm_share, mean_transfer_bytes, pipe_share, shared_share
from msot_jupyter.analysis.totals import NOT_PIPES, core_counters, launch_us, ratio, totals, working_cores
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.trace import CoreCounters

# msOpProf's threshold. A pipe that is busy for less of the run than this leaves room to overlap more.
SATURATED = 0.8
MEMORY_UNITS = ("MTE1", "MTE2", "MTE3", "FIXP")
# No kernel reaches a nominal peak. Above these shares, of a core's path and of what the cores share,
# bandwidth is the limit.
_FULL_PATH, _FULL_SHARED = 0.45, 0.6
_SMALL_TRANSFER = 4096  # below this many bytes, a transfer's fixed cost is most of its time
_SHORT_ROW = 512  # a line of L2
# The verdict mentions idle cores if a quarter of the cores take under a tenth of the busiest one's time.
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


def _counters(run: Run, core: str) -> CoreCounters:
    return next(at for at in core_counters(run) if at.core == core)


def _may_hide_a_bound(run: Run, core: str) -> bool:
    """Whether a pipe that the files leave out could be saturated."""
    if run.trace.timing != "measured":
        return False
    own = _counters(run, core)
    has_both = "MTE2" in own.busy_us and not {"CUBE", "VECTOR"}.isdisjoint(own.busy_us)
    return not has_both and own.duration_us >= SATURATED * judged_us(run, core)


def _has_small_transfers(run: Run, core: str, unit: str) -> bool:
    return (mean_transfer_bytes(_counters(run, core), unit) or _SMALL_TRANSFER) < _SMALL_TRANSFER


def _leaves_bandwidth_unused(run: Run, core: str, unit: str) -> bool:
    """Whether a pipe that is always busy is known to move far less than its paths and the memory could."""
    own = pipe_share(run, _counters(run, core), unit)
    if own is None or own >= _FULL_PATH:
        return False
    if run.trace.timing == "mskpp":  # its costs have no latency, and include an average wait for other cores
        return _has_small_transfers(run, core, unit)
    return _shared_share(run, unit) < _FULL_SHARED


def _shared_share(run: Run, unit: str) -> float:
    return 0 if unit == "MTE1" or run.trace.timing == "mskpp" else shared_share(run)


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
    if unit not in MEMORY_UNITS:  # as in msOpProf, a kernel that waits for its scalar unit is latency bound
        bound = "compute" if share >= SATURATED and unit in ("CUBE", "VECTOR") else "latency"
    elif share >= SATURATED:
        bound = "latency" if _leaves_bandwidth_unused(run, core, unit) else "memory"
    else:
        bound = "memory" if _gm_share(run) >= SATURATED else "latency"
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
    own = _counters(run, busiest)
    times = [at.duration_us for at in core_counters(run) if at.kind == own.kind]
    idle = sum(time < _NEARLY_IDLE * own.duration_us for time in times)
    are_many = idle >= _MANY_CORES * len(times) and run.part is None
    return f", while {idle} of {len(times)} {own.kind} cores do almost nothing" * are_many


def _limit(run: Run, found: Bottleneck) -> str:
    bound, unit, core, share = found
    time = "the run" if isclose(judged_us(run, core), run.trace.duration_us) else "its core's time"
    if share >= SATURATED:
        unused = _unused_bandwidth(run, core, unit) if bound == "latency" and unit in MEMORY_UNITS else ""
        return f"{bound} bound: {unit} is busy for {share:.0%} of {time}{unused}"
    if bound == "memory":
        return (
            f"memory bound: traffic is {_gm_share(run):.0%} of GM's bandwidth, and {unit} is the busiest pipe"
        )
    pipe = f"the busiest pipe, {unit}, works for only {share:.0%} of {time}"
    launch, own = launch_us(run), _counters(run, core)
    # The launch is named when the pipe loses more time to it than to waiting.
    if run.part is None and launch > max(own.duration_us - own.busy_us[unit], 0.2 * run.trace.duration_us):
        return f"latency bound: the launch takes {launch / run.trace.duration_us:.0%} of the run, and {pipe}"
    return f"latency bound: {pipe}"


def _unused_bandwidth(run: Run, core: str, unit: str) -> str:
    own = _counters(run, core)
    if _has_small_transfers(run, core, unit):
        cause = f"its transfers average only {mean_transfer_bytes(own, unit):,.0f} bytes"
    elif (row := _mean_row_bytes(run, core, unit)) is None:
        cause = "of latency or short rows"
    elif row < _SHORT_ROW:
        cause = f"its transfers are strided, in rows of only {row:,.0f} bytes"
    else:
        cause = "each transfer waits out the memory's latency"
    share = max(pipe_share(run, own, unit) or 0, _shared_share(run, unit))
    return f" but reaches only {share:.0%} of the bandwidth, because {cause}"


def _mean_row_bytes(run: Run, core: str, unit: str) -> float | None:
    own = [
        at for at in totals(run) if run.trace.cores[at.core] == core and at.kind.unit == unit and at.kind.rows
    ]
    moved = sum(at.events * (at.kind.bytes or 0) for at in own)
    return ratio(moved, sum(at.events * (at.kind.rows or 0) for at in own))
