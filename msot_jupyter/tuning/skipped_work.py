"""Fails the configurations that leave out input or output which another of the same problem covers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from numbers import Real

from msot_jupyter.analysis.gm_coverage import Covered
from msot_jupyter.analysis.trials import Trials

_LEAST_MASKED = 0.2  # of an output. A triangle spares a quarter of two tiles by two, and more of smaller ones
_NEARLY_LINEAR = 0.75  # a problem's bytes grow with at least this power of its size

Problem = tuple[str, ...]


def skipped_work(trials: Trials) -> dict[int, str]:
    """The reason for each, by its number."""
    sizes = [name for name in trials.numeric_names() if _is_a_size(trials, name)]
    problems = {at: tuple(trials.choices(at)[name] for name in sizes) for at in sorted(trials.ranking)}
    return dict([*_partly_covered(trials, problems), *_without_any(trials, problems)][::-1])


def _partly_covered(trials: Trials, problems: dict[int, Problem]) -> Iterator[tuple[int, str]]:
    """A tensor whose size follows the configuration, as with padding, is compared only at the same size."""
    uses = [(at, one) for at in problems for one in trials.outcomes[at].coverage]
    workspaces = {one.key for _, one in uses if not one.verb}
    alike = defaultdict(list)
    for at, one in uses:
        if one.key not in workspaces:
            alike[problems[at], one.key, one.verb, one.size].append((at, one))
    for group in alike.values():
        # Of those that cover the most, the one with the smallest tiles has rounded up the least.
        fullest, most = max(group, key=lambda use: (use[1].covered, [-axis.tile for axis in use[1].axes]))
        for at, own in group:
            is_optional = not own.covered and _switches(trials, at) != _switches(trials, fullest)
            if own.covered < most.covered and not (
                is_optional or _is_masked(own, most) or _is_padding(own, most)
            ):
                amounts = f"{own.verb} {own.covered:,} of the {own.size:,} bytes of {own.name}"
                other = f"{trials.label(fullest)} {own.verb} {most.covered:,}"
                yield at, f"it leaves out work: it {amounts}, while {other}"


def _without_any(trials: Trials, problems: dict[int, Problem]) -> Iterator[tuple[int, str]]:
    """A tile that is larger than the data can make a loop of no passes, which names no tensor."""
    modelled = [at for at in problems if trials.outcomes[at].cores]
    kinds = {at: (problems[at], _switches(trials, at)) for at in modelled}
    for verb, what in (("reads", "input"), ("writes", "output")):
        doing = {at for at in kinds for one in trials.outcomes[at].coverage if one.verb in (verb, "")}
        examples = {kinds[at]: at for at in sorted(doing, reverse=True)}
        for at in kinds.keys() - doing:
            if (other := examples.get(kinds[at])) is not None:
                yield at, f"it leaves out work: it {verb} no {what}, while {trials.label(other)} does"


def _switches(trials: Trials, number: int) -> tuple[str, ...]:
    """Its choices that are not amounts, such as `bias=False`. They may leave a tensor unused."""
    return tuple(
        text
        for name, text in trials.choices(number).items()
        if not isinstance(trials.configs[number].get(name), Real)
        or set(trials.varied[name]) <= {"0", "1", "False", "True"}
    )


def _is_masked(own: Covered, most: Covered) -> bool:
    """A triangle or a band meets every row and column, and both corners. A dropped remainder does not."""
    if own.verb == "reads" and most.ends == (False, True):  # a band along the end of a wide mask
        return own.ends[1]
    meets_all = all(own.ends) and all(axis.touched == axis.length for axis in own.axes)
    return meets_all and (own.verb == "reads" or own.covered <= (1 - _LEAST_MASKED) * own.size)


def _is_padding(own: Covered, most: Covered) -> bool:
    """Whether it stops although another tile would fit, and the other only rounds up to its larger tile."""
    short = [(a, b) for a, b in zip(own.axes, most.axes, strict=False) if a.touched < b.touched]
    return bool(short) and all(
        a.length - a.touched >= a.tile and b.touched - a.touched < b.tile for a, b in short
    )


def _is_a_size(trials: Trials, name: str) -> bool:
    """Whether the bytes covered grow in step with a number, while the tiles and the cores stay the same."""
    series = defaultdict(list)
    for at in sorted(trials.ranking, key=lambda at: trials.configs[at][name]):
        series[tuple(text for other, text in trials.choices(at).items() if other != name)].append(at)
    steps = [step for numbers in series.values() for step in pairwise(numbers)]
    return bool(steps) and all(_grows(trials, name, *step) for step in steps)


def _grows(trials: Trials, name: str, smaller: int, larger: int) -> bool:
    low, high = (trials.configs[at][name] for at in (smaller, larger))
    before, after = (trials.outcomes[at] for at in (smaller, larger))
    if low <= 0 or before.cores != after.cores:
        return False
    least = (high / low) ** _NEARLY_LINEAR
    return any(
        [axis.tile for axis in old.axes] == [axis.tile for axis in new.axes]
        and new.covered >= least * old.covered > 0
        for old, new in zip(before.coverage, after.coverage, strict=False)
    )
