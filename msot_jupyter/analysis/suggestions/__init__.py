"""What to try next: more buffers, larger transfers, more cores. Each change is simulated."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from msot_jupyter.analysis.line_figures import place_name
from msot_jupyter.analysis.suggestions.larger_tiles import Loop
from msot_jupyter.analysis.suggestions.more_buffers import BufferSearch, Candidate
from msot_jupyter.analysis.suggestions.more_cores import Sharing
from msot_jupyter.analysis.suggestions.program_edits import like_transfer, tried
from msot_jupyter.analysis.suggestions.without_flags import plain_simulation
from msot_jupyter.analysis.totals import core_counters
from msot_jupyter.check.finding import size_text
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.source_code import Location
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.simulate.simulation import Simulation

WORTH_TRYING = 0.05  # the least gain that is suggested
NOTHING = "Nothing to suggest: more buffers, larger transfers and more cores were not found to gain 5%."
_MOST_NAMES = 4
_TILE_FACTORS = (2, 4, 8, 16, 32, 64)


class Edit(NamedTuple):
    """Give this count of buffers to one declaration: a call of Tensor, or of InitBuffer."""

    file: str
    line: int
    buffers: int
    names: tuple[str, ...]  # as in "`x`"


class Suggestion(NamedTuple):
    kind: str  # "buffers", "transfers" or "cores"
    text: str  # what to do, with the line and the gain
    file: str
    line: int  # of several, the first
    gain: float  # 0.31 is 31% faster: the duration now, over `duration_us`, less 1
    duration_us: float  # simulated with the change
    unit: str | None = None  # the pipe whose transfers are to be larger
    edits: tuple[Edit, ...] = ()  # of buffers. All of them together give the gain


class Suggestions(list[Suggestion]):
    """A list that prints as sentences."""

    def __repr__(self) -> str:
        lines = [f"{number}. {one.text}" for number, one in enumerate(self, 1)]
        return "\n".join(lines) or NOTHING


@once_per_run
def suggestions(run: Run) -> Sequence[Suggestion]:
    """At most one of each kind, the easiest first. None for a file, a part, or a model that cannot run."""
    simulation = run.simulation
    if simulation is None or not len(simulation.program) or simulation.graph.stuck or simulation.overflows:
        return ()
    plain = plain_simulation(simulation)
    # In Ascend C, queues set their own flags. A Python model's flags would have to be rewritten too.
    with_buffers = plain if simulation.program.language == "ascendc" else simulation
    found: list[Suggestion] = []
    if with_buffers and with_buffers.settings.sync == "auto":
        found += _more_buffers(run, with_buffers)
    if plain and (row := _main_transfer(plain)) is not None:
        found += [*_larger_transfers(run, plain, row), *_more_cores(run, plain, row)]
    return found


def _suggestion(run: Run, kind: str, action: str, place: Location, now: int, then: float) -> Suggestion:
    gain = now / then - 1
    faster = f"{gain:.0%} faster" if gain < 1 else f"{now / then:.1f}× as fast"
    time_us = run.trace.duration * then / now / run.trace.ticks_per_us
    return Suggestion(kind, f"{action}: {faster}", place.file, place.line, gain, time_us)


def _more_buffers(run: Run, simulation: Simulation) -> Iterator[Suggestion]:
    search = BufferSearch(simulation, WORTH_TRYING)
    if chosen := sorted(search.best(), key=lambda at: (at.place.file, at.place.line, at.place.column)):
        action = ", with ".join(_buffer_phrases(run, chosen, simulation.program.language))
        edits = tuple(Edit(at.place.file, at.place.line, at.buffers + 1, at.names) for at in chosen)
        times = simulation.times.duration, search.duration(chosen)
        yield _suggestion(run, "buffers", action, chosen[0].place, *times)._replace(edits=edits)


def _buffer_phrases(run: Run, chosen: Sequence[Candidate], language: str) -> Iterator[str]:
    for count in sorted({at.buffers + 1 for at in chosen}):
        names_at: dict[str, list[str]] = {}
        for at in chosen:
            if at.buffers + 1 == count:
                names_at.setdefault(_line_name(run, at.place), []).extend(at.names)
        tensors = [f"{_listed(names)} ({line})" for line, names in names_at.items()]
        setting = f"`buffers={count}`" if language == "python" else f"{count} buffers in `InitBuffer`"
        yield f"{setting} for {_listed(tensors, most=len(tensors))}"


def _main_transfer(simulation: Simulation) -> int | None:
    """The first row of the line that spends the most time moving data to or from GM."""
    program, times = simulation.program, simulation.times
    moves = program.table(lambda one: "GM" in (one.path or ""), np.bool_).take(program.signature)
    site = np.bincount(program.site, (times.end - times.start) * moves).argmax()
    return int((moves & (program.site == site)).argmax()) if moves.any() else None


def _larger_transfers(run: Run, simulation: Simulation, row: int) -> Iterator[Suggestion]:
    program = simulation.program
    loop, takes_room = Loop(simulation, like_transfer(program, row)), {}

    def merged(factor: int) -> Program | None:
        if found := loop.merged(factor):
            takes_room[factor] = found.takes_room
        return found and found.program

    if best := _climb(simulation, _TILE_FACTORS, merged):
        factor, _, duration = best
        signature, line = program.signatures[program.signature[row]], _line_name(run, program.place(row))
        sizes = f"{size_text(signature.work * factor)} at a time instead of {size_text(signature.work)}"
        change = "Make the tiles {} times as large" if takes_room[factor] else "Merge every {} transfers"
        action = f"{change.format(factor)}, so that {line} moves {sizes}"
        made = _suggestion(run, "transfers", action, program.place(row), simulation.times.duration, duration)
        yield made._replace(unit=signature.unit)


def _more_cores(run: Run, simulation: Simulation, row: int) -> Iterator[Suggestion]:
    kinds, used = {core.kind for core in core_counters(run)}, len(simulation.program.cores)
    if kinds not in ({"cube"}, {"vector"}):
        return
    chip, kind = simulation.times.chip, kinds.pop()
    most = (chip.vector_cores if kind == "vector" else chip.cube_cores) // used
    if most < 2:
        return
    sharing, ways = (
        Sharing(simulation, like_transfer(simulation.program, row)),
        sorted({most, *(4**power for power in (1, 2) if 4**power < most)}),
    )
    if best := _climb(simulation, ways, lambda way: sharing.among(way, chip.cores[kind].prefix)):
        _, program, duration = best
        place = simulation.program.place(row)
        action = (
            f"Share the loop around {_line_name(run, place)} among {len(program.cores)} cores, not {used}"
        )
        yield _suggestion(run, "cores", action, place, simulation.times.duration, duration)


def _climb(
    simulation: Simulation, steps: Iterable[int], changed: Callable[[int], Program | None]
) -> tuple[int, Program, int] | None:
    """Tries larger steps while the change fits and is faster. Gives the last that was worth taking."""
    best, to_beat, latest = None, simulation.times.duration, simulation.times.duration
    for step in steps:
        program = changed(step)
        trial = program and tried(program, simulation)
        if not (program and trial) or (duration := trial.times.duration) >= latest:
            break
        if to_beat >= (1 + WORTH_TRYING) * duration:
            best, to_beat = (step, program, duration), duration
        latest = duration
    return best


def _line_name(run: Run, place: Location) -> str:
    names = [file.name for file in run.trace.sources.files]
    if place.file in names:
        return place_name(run, (names.index(place.file), place.line))
    return f"line {place.line} of {place.file.rpartition('/')[2]}"


def _listed(words: Sequence[str], most: int = _MOST_NAMES) -> str:
    words = list(dict.fromkeys(words))
    if len(words) > most:
        words[most - 1 :] = ["others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
