"""What to try next. Each gain is measured by simulating the change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msot_jupyter.analysis.line_figures import place_name
from msot_jupyter.analysis.suggestions.buffers import Buffering, Candidate
from msot_jupyter.analysis.totals import core_counters, is_pipe_work, totals
from msot_jupyter.analysis.verdict import bottleneck
from msot_jupyter.ir.source_code import Location
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.simulate.simulation import Simulation, simulate
from msot_jupyter.trace import Role

MOST = 3
WORTH_TRYING = 0.05  # the least gain that is suggested
_NEGLIGIBLE = 0.01  # a buffer that saves less of the run than this is left out of an edit
# The search for the smallest edit simulates about this many rows. Wherever it stops, the gain is true.
_ROWS_TO_SEARCH, _MOST_TRIALS = 1_500_000, 40
_MOST_NAMES = 4
# Below these means, in bytes moved or in operations, an instruction's fixed cost is much of its time.
_SMALL_TRANSFER, _SMALL_WORK = 4096, {"VECTOR": 1024, "CUBE": 64**3}


class Edit(NamedTuple):
    """Give `buffers=` this count in one call of Tensor."""

    file: str
    line: int
    buffers: int
    names: tuple[str, ...]  # as in "`x`"


class Suggestion(NamedTuple):
    kind: str  # "buffers" for an edit; "pipe" for a pipe that is worth making faster
    text: str  # one sentence, with the line and the gain
    file: str
    line: int  # of several, the first
    gain: float  # 0.31 is 31% faster: the duration now, over `duration_us`, less 1
    duration_us: float  # simulated with the change
    unit: str | None = None  # the pipe
    edits: tuple[Edit, ...] = ()  # all of them together give the gain


@once_per_run
def suggestions(run: Run) -> Sequence[Suggestion]:
    """At most three: an edit first, then pipes. None for a file, a part, a deadlock or a well-tuned model."""
    simulation = run.simulation
    if simulation is None or simulation.graph.stuck or bottleneck(run) is None:
        return ()
    return [*_more_buffers(run, simulation), *_faster_pipes(run, simulation)][:MOST]


def _more_buffers(run: Run, simulation: Simulation) -> Iterator[Suggestion]:
    now, found = simulation.times.duration, bottleneck(run)
    # Under manual sync only flags order the pipes. And no overlap beats the busiest pipe's own time.
    if simulation.settings.sync != "auto" or found is None or found.share * (1 + WORTH_TRYING) > 1:
        return
    search = _Search(simulation)
    candidates = search.buffering.candidates
    for pool in ([at for at in candidates if at.buffers == 1], candidates):
        chosen = search.best_of(pool)
        if chosen and now >= (1 + WORTH_TRYING) * search.duration(chosen):
            chosen = search.smallest(chosen)
            yield _buffer_suggestion(run, chosen, search.duration(chosen))
            return


class _Search:
    """Doubling one buffer often gains nothing where doubling all does. So start from all, and take away."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self.buffering = simulation, Buffering(simulation)
        self._durations: dict[frozenset[Candidate], int] = {frozenset(): simulation.times.duration}
        self._most_trials = min(_MOST_TRIALS, _ROWS_TO_SEARCH // len(simulation.program))

    def duration(self, chosen: Sequence[Candidate]) -> int:
        key, simulation = frozenset(chosen), self._simulation
        if key not in self._durations:
            settings = replace(simulation.settings, buffers=self.buffering.buffers(chosen))
            self._durations[key] = simulate(simulation.program, settings).times.duration
        return self._durations[key]

    @property
    def _may_go_on(self) -> bool:
        return len(self._durations) <= self._most_trials

    def best_of(self, pool: list[Candidate]) -> list[Candidate]:
        """All of them or, if they do not fit together, the fastest of the sets that do."""
        best: list[Candidate] = []
        for start in range(min(len(pool), _MOST_TRIALS)):
            chosen: list[Candidate] = []
            for candidate in pool[start:] + pool[:start]:
                chosen += [candidate] * self.buffering.fits([*chosen, candidate])
            best = min(best, chosen, key=self.duration)
            if len(chosen) == len(pool) or not self._may_go_on:
                break
        return best

    def smallest(self, chosen: list[Candidate]) -> list[Candidate]:
        limit = min(self.duration(chosen) * (1 + _NEGLIGIBLE), self.duration([]) / (1 + WORTH_TRYING))
        for candidate in sorted(chosen, key=lambda at: -at.buffers):
            fewer = [at for at in chosen if at != candidate]
            if self._may_go_on and self.duration(fewer) <= limit:
                chosen = fewer
        return chosen


def _buffer_suggestion(run: Run, chosen: Sequence[Candidate], duration: int) -> Suggestion:
    by_line = sorted(chosen, key=lambda at: (at.place.file, at.place.line, at.place.column))
    edits = tuple(Edit(at.place.file, at.place.line, at.buffers + 1, at.names) for at in by_line)
    phrases = []
    for count in sorted({edit.buffers for edit in edits}):
        names_at: dict[str, list[str]] = {}
        for at in by_line:
            if at.buffers + 1 == count:
                names_at.setdefault(_line_name(run, at.place), []).extend(at.names)
        tensors = [f"{_listed(names)} ({line})" for line, names in names_at.items()]
        phrases.append(f"`buffers={count}` for {_listed(tensors, most=len(tensors))}")
    gain, time_us = run.trace.duration / duration - 1, duration / run.trace.ticks_per_us
    text = f"{', with '.join(phrases)}: {gain:.0%} faster"
    return Suggestion("buffers", text, edits[0].file, edits[0].line, gain, time_us, edits=edits)


def _line_name(run: Run, place: Location) -> str:
    label = place.file
    is_only_file = [file.name for file in run.trace.sources.files] == [label]
    return (
        place_name(run, (0, place.line))
        if is_only_file
        else f"line {place.line} of {label.rpartition('/')[2]}"
    )


def _listed(words: Sequence[str], most: int = _MOST_NAMES) -> str:
    words = list(dict.fromkeys(words))
    if len(words) > most:
        words[most - 1 :] = ["others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _faster_pipes(run: Run, simulation: Simulation) -> list[Suggestion]:
    """A pipe that is kept busy with large instructions is as good as it gets, so then there are none."""
    found = bottleneck(run)
    assert found is not None
    if found.bound != "latency" and not _small_instructions(run, found.unit):
        return []
    busy: Counter[str] = Counter()
    for core in core_counters(run):
        busy |= Counter(core.busy_us)
    durations = {
        unit: simulate(
            simulation.program, replace(simulation.settings, faster={unit: 2}), simulation.graph
        ).times.duration
        for unit, _ in busy.most_common(2)
    }
    gains = {unit: run.trace.duration / duration - 1 for unit, duration in durations.items()}
    others = "".join(f"; {unit}, {max(gain, 0):.0%}" for unit, gain in gains.items() if gain < WORTH_TRYING)
    made = []
    for unit in sorted(gains, key=durations.__getitem__):
        if gains[unit] >= WORTH_TRYING:
            file, line = _busiest_line(run, unit)
            text = (
                f"{unit} twice as fast (most of its time is {place_name(run, (file, line))}"
                f"{_small_instructions(run, unit)}): {gains[unit]:.0%} faster{others}"
            )
            name, time_us = run.trace.sources.files[file].name, durations[unit] / run.trace.ticks_per_us
            made.append(Suggestion("pipe", text, name, line, gains[unit], time_us, unit))
    return made


def _small_instructions(run: Run, unit: str) -> str:
    """A remark if a pipe's instructions are so small that larger ones would run faster. Otherwise ""."""
    own = [total for total in totals(run) if total.kind.unit == unit and is_pipe_work(total.kind)]
    size = sum(total.events * (total.kind.bytes or total.kind.ops or 0) for total in own)
    mean = size / sum(total.events for total in own)
    if not 0 < mean < _SMALL_WORK.get(unit, _SMALL_TRANSFER):
        return ""
    what = {"VECTOR": "elements", "CUBE": "multiply-adds"}.get(unit, "bytes")
    return f"; its instructions average only {mean:,.0f} {what}"


def _busiest_line(run: Run, unit: str) -> tuple[int, int]:
    events = run.trace.events
    assert events is not None
    assert events.site is not None
    rows = np.flatnonzero(events.by_kind(lambda kind: kind.unit == unit and kind.role == Role.WORK, np.bool_))
    ticks = np.bincount(events.site[rows], events.end[rows] - events.start[rows])
    return run.trace.sources.sites[int(ticks.argmax())][:2]
