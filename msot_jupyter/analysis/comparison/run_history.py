"""The latest runs of a notebook, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from msot_jupyter.analysis.totals import op_type
from msot_jupyter.simulate.run import Run

MOST_RUNS = 50
MOST_OF_ONE_CELL = 8
MOST_ROWS = 3_000_000  # instructions in all, at a few hundred bytes each


@dataclass(eq=False)
class Origin:
    number: int  # from 1, in the order of running
    name: str
    cell: str | None  # the id of the cell that made the run, if the front end tells
    prompt: int | None = None  # that cell's execution count

    @property
    def series(self) -> str:
        """Equal for runs that replace each other."""
        return self.cell or self.name


class History:
    def __init__(self) -> None:
        self.origins: WeakKeyDictionary[Run, Origin] = WeakKeyDictionary()
        self._kept: list[Run] = []  # oldest first
        self._count = 0

    def add(self, run: Run, name: str, cell: str | None) -> None:
        """Forgets the oldest runs past the limits, but never this one. A known run stays as it is."""
        if run in self.origins:
            return
        self._count += 1
        new = self.origins[run] = Origin(self._count, name, cell)
        kept = self._kept
        kept.append(run)
        for old in [at for at in kept if self.origins[at].series == new.series][:-MOST_OF_ONE_CELL]:
            kept.remove(old)
        del kept[:-MOST_RUNS]
        while len(kept) > 1 and sum(map(_rows, kept)) > MOST_ROWS:
            del kept[0]

    def runs(self, also: Iterable[Run] = ()) -> list[Run]:
        """The newest first. `also` are forgotten runs that a variable or a view still holds."""
        return sorted({*self._kept, *also}, key=lambda run: -self.origins[run].number)

    def before(self, other: Run, runs: Sequence[Run]) -> Run | None:
        """The cell's previous run, or else the latest earlier one. Of the same type, if any is."""
        own = self.origins[other]

        def closeness(run: Run) -> tuple[bool, bool, bool]:
            origin = self.origins[run]
            same_cell = origin.series == own.series
            return op_type(run) == op_type(other), same_cell, same_cell and origin.name == own.name

        return max(
            (run for run in runs if self.origins[run].number < own.number), key=closeness, default=None
        )


def _rows(run: Run) -> int:
    trace = run.whole.trace  # a part keeps its whole run alive
    return len(trace.events or ()) + len(trace.report.instructions) + len(trace.report.lines)
