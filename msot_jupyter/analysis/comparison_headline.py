"""A comparison in a sentence or two: how much, and why. For a model and a measurement: where they part."""

from collections.abc import Iterator
from typing import NamedTuple

from msot_jupyter.analysis.comparison import NOISE, Pair, is_model
from msot_jupyter.analysis.memory import l2_hit_rate
from msot_jupyter.analysis.run import Run
from msot_jupyter.analysis.summary import microseconds, timing_label
from msot_jupyter.analysis.totals import core_counters, is_pipe_work, ratio, totals, working_cores
from msot_jupyter.analysis.verdict import bottleneck

_TELLING = 1.05  # a figure that changed by a smaller factor explains nothing


class Headline(NamedTuple):
    before: str
    claim: str  # "1.31× faster"
    after: str
    meaning: str  # of the claim: "better", "worse" or ""
    cause: str  # a sentence, or ""

    def __str__(self) -> str:
        return f"{self.before} {self.claim} {self.after}. {self.cause}".strip()


class Gap(NamedTuple):
    """One pipe's busy time, as the mean of the cores."""

    unit: str
    predicted_us: float
    measured_us: float
    ratio: float | None  # measured over predicted. None if the model does not use the pipe
    gap_us: float  # measured less predicted


def model_and_measured(pair: Pair) -> Pair | None:
    """The pair with its model first, if its other run came from a device or from CANN's simulator."""
    for model, measured in (pair, pair[::-1]):
        if is_model(model) and measured.trace.timing in ("measured", "simulator"):
            return Pair(model, measured)
    return None


def gaps(pair: Pair) -> list[Gap]:
    """The largest first. Empty unless the pair is a model and a measurement."""
    ordered = model_and_measured(pair)
    times = [(row.key[0], *row.changes["busy_us"][:2]) for row in ordered.pipes()] if ordered else []
    found = [
        Gap(unit, predicted, measured, ratio(measured, predicted), measured - predicted)
        for unit, predicted, measured in times
        if predicted is not None and measured is not None and (predicted or measured)
    ]
    return sorted(found, key=lambda gap: -abs(gap.gap_us))


def headline(pair: Pair) -> Headline:
    if (ordered := model_and_measured(pair)) and ordered.speedup:
        model, measured = ordered.names
        predicted, taken = (microseconds(run.trace.duration_us) for run in ordered)
        after = f"the time that {model} predicts: {taken} against {predicted}"
        return Headline(f"{measured} takes", _times(1 / ordered.speedup), after, "", _largest_gap(ordered))
    (baseline, other), speedup = pair.names, pair.speedup
    old, new = (microseconds(run.trace.duration_us) for run in pair)
    if speedup is None:
        return Headline(f"{other} takes", new, f"and {baseline} takes {old}", "", "")
    if abs(speedup - 1) <= NOISE:
        return Headline(f"{other} is", "as fast", f"as {baseline}: {old} → {new}", "", "")
    claim = f"{_times(speedup)} faster" if speedup > 1 else f"{_times(1 / speedup)} slower"
    meaning = "better" if speedup > 1 else "worse"
    return Headline(f"{other} is", claim, f"than {baseline}: {old} → {new}", meaning, _main_cause(pair))


def caveats(pair: Pair) -> list[str]:
    """What differs besides the operator, then the runs' own notes."""
    found = []
    chips = [run.trace.chip and run.trace.chip.name for run in pair]
    if None not in chips and chips[0] != chips[1]:
        found.append(f"The chips differ: {chips[0]} and {chips[1]}.")
    first, second = map(timing_label, pair)
    if first != second and not model_and_measured(pair):
        found.append(f"The timings differ: {first} and {second}.")
    for name, run, counterpart in zip(pair.names, pair, pair[::-1], strict=True):
        found += [note if note in counterpart.trace.notes else f"{name}: {note}" for note in run.trace.notes]
    return list(dict.fromkeys(found))


def _times(factor: float) -> str:
    return f"{factor:,.{2 if factor < 10 else 1}f}×"


def _outside_us(pair: Pair) -> list[float]:
    """Each run's time before and after that of its slowest core."""
    slowest = [max(core.duration_us for core in core_counters(run)) for run in pair]
    return [max(run.trace.duration_us - time, 0) for run, time in zip(pair, slowest, strict=True)]


def _largest_gap(pair: Pair) -> str:
    found = gaps(pair)
    if not found:
        return "No pipe has a time in both runs."
    unit, predicted, measured, factor, gap = found[0]
    against = (
        f"{microseconds(predicted)} predicted ({_times(factor)})" if predicted and factor is not None else ""
    )
    sentence = (
        f"Largest gap: {unit}, {microseconds(measured)} measured against {against or 'none in the model'}."
    )
    outside = _outside_us(pair)
    if outside[1] - outside[0] > abs(gap):
        sentence += (
            f" More lies outside the cores' own time, as in the launch: {microseconds(outside[1])} "
            f"against {microseconds(outside[0])}."
        )
    return sentence


def _main_cause(pair: Pair) -> str:
    """A run is its busiest pipe's work plus its idle time. The cause is the part that changed more."""
    slower = max(pair, key=lambda run: run.trace.duration_us)
    found = bottleneck(slower)
    if found is None or not all(map(bottleneck, pair)):
        return ""
    unit = found.unit
    busy = [max(core.busy_us.get(unit, 0) for core in working_cores(run)) for run in pair]
    idle = [max(run.trace.duration_us - time, 0) for run, time in zip(pair, busy, strict=True)]
    sign = 1 if slower is pair.other else -1
    if sign * (busy[1] - busy[0]) >= sign * (idle[1] - idle[0]):
        reason = max(_reasons(pair, unit, sign), default=(0, ""))
        since = f", since {reason[1]}" if reason[0] > _TELLING else ""
        change = " → ".join(map(microseconds, busy))
        return f"Main cause: {unit} works {'longer' if sign > 0 else 'for less time'} ({change}){since}."
    change = " → ".join(map(microseconds, idle))
    outside = _outside_us(pair)
    if sign * (outside[1] - outside[0]) > sign * (idle[1] - idle[0]) / 2:
        change = " → ".join(map(microseconds, outside))
        return f"Main cause: the time outside the cores' own, as in the launch ({change})."
    return f"Main cause: {'less' if sign > 0 else 'more'} overlap between pipes; {unit} is idle for {change}."


def _reasons(pair: Pair, unit: str, sign: int) -> Iterator[tuple[float, str]]:
    """Why a pipe's time grew (`sign` 1) or shrank, each with the factor that it could explain."""
    old, new = (_Work.of(run, unit) for run in pair)
    grew = sign > 0

    def factor(before: float, after: float) -> float:
        return float((after / before) ** sign) if before and after else 0

    yield factor(new.cores, old.cores), f"its work is spread over {new.cores} cores instead of {old.cores}"
    yield factor(old.skew, new.skew), f"the cores share its work {'less' if grew else 'more'} evenly"
    if old.amount and new.amount:
        does = "does {} the operations" if unit in ("CUBE", "VECTOR") else "moves {} the bytes"
        yield factor(old.amount, new.amount), "it " + does.format(_times(new.amount / old.amount))
        # What is left is the time that each byte or operation takes.
        rate = factor(old.busy_us / old.amount, new.busy_us / new.amount)
        hits = [l2_hit_rate(run) for run in pair]
        if (
            unit == "MTE2"
            and hits[0] is not None
            and hits[1] is not None
            and sign * (hits[0] - hits[1]) > 0.05
        ):
            yield rate, f"L2 serves {hits[1]:.0%} of its reads instead of {hits[0]:.0%}"
        elif factor(old.count / old.amount, new.count / new.amount) > _TELLING:
            size = "smaller" if grew else "larger"
            yield rate, f"its instructions are {size}: {new.count:,} instead of {old.count:,}"
        elif (
            len({(run.trace.timing, run.trace.mhz, run.trace.chip and run.trace.chip.name) for run in pair})
            > 1
        ):
            yield rate, "the chip or the timing differs"
        elif unit in ("MTE2", "MTE3", "FIXP") and pair.other.trace.timing == "device" and new.cores > 1:
            yield (
                rate,
                f"each transfer gets {'less' if grew else 'more'} of the bandwidth that the cores share",
            )
        else:
            yield rate, f"its instructions are {'slower' if grew else 'faster'} for their size"


class _Work(NamedTuple):
    """One pipe, over all the cores that use it."""

    cores: int
    busy_us: float
    skew: float  # the busiest core's time over the mean
    amount: int  # bytes or operations; 0 if the run does not record them
    count: int

    @classmethod
    def of(cls, run: Run, unit: str) -> "_Work":
        times = [time for core in working_cores(run) if (time := core.busy_us.get(unit))]
        own = [total for total in totals(run) if total.kind.unit == unit and is_pipe_work(total.kind)]
        amount = sum(total.events * (total.kind.bytes or total.kind.ops or 0) for total in own)
        skew = max(times) * len(times) / sum(times) if times else 0
        return cls(len(times), sum(times), skew, amount, sum(total.events for total in own))
