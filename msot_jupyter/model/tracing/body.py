"""What one trace of a loop's body issued, and how it unrolls into rows."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.errors import ModelError
from msot_jupyter.ir import limits
from msot_jupyter.ir.builder import ROW
from msot_jupyter.model.operand import Operand, Version
from msot_jupyter.model.tracing.levels import Level
from msot_jupyter.model.tracing.traced import Traced, apply, index_of, values_at
from msot_jupyter.model.tracing.varying import Varying, same

# Tracing this much takes a few hundred megabytes.
_USUAL_PASSES, _USUAL_INSTRUCTIONS = 3_000_000, 12_000_000


class Body:
    def __init__(self, level: Level, outer: "Body | None", began: tuple[Any, int], *, is_hasty: bool) -> None:
        self.level, self.outer = level, outer
        self.began = began  # the Recorder's position before the loop
        self.is_open, self.is_superseded = True, False
        self.first_trace: Body | None = None  # of the same run of the loop, unless this is it
        # Inside a first trace, inner loops skip their checks: the second trace makes them.
        self.is_hasty: bool = is_hasty or (outer is not None and outer.is_hasty)
        self.rows: list[Any] = []  # an inner loop is a row that starts with its Body
        # Operands on an older buffer: (row, slot, level, row of that level before which to look).
        self.pins: list[tuple[int, int, Level | None, int]] = []
        self.declared = 0  # tensors, ranges and inner loops so far; it names each across traces
        self.handed_on: dict[Any, Any] = {}  # for each Variable that a pass hands to the next, its HandedOn
        self.counted = 0  # instructions of inner loops, if the nest is only being counted
        self.error: ModelError | None = None  # of some passes only, so it may be gone once shapes settle
        self.moved: dict[Operand, Version] = {}  # the first Version of each tensor that a write here ended
        self.born: set[Operand] = set()
        self.before: dict[Operand, Any] = {}  # the Spec of each older tensor before its first write here
        self.written: dict[Operand, bool | Traced] = {}  # and in which passes it is written
        self.read_first: set[Operand] = set()  # those whose shape may come from the pass before

    def note_read(self, tensor: Operand) -> None:
        if self.written.get(tensor) is not True and tensor not in self.born:
            self.read_first.add(tensor)

    def note_write(self, tensor: Operand, before: Any, passes: bool | Traced = True) -> None:
        if tensor not in self.born:
            self.before.setdefault(tensor, before)
            earlier = self.written.get(tensor, False)
            self.written[tensor] = (
                True if earlier is True or passes is True else apply(np.logical_or, earlier, passes)
            )

    def next_name(self) -> int:
        self.declared += 1
        return self.declared

    def differs_from(self, other: "Body") -> bool:
        """Whether two traces of one loop issued different rows."""
        if len(self.rows) != len(other.rows) or set(self.pins) != set(other.pins):
            return True
        for mine, theirs in zip(self.rows, other.rows, strict=True):
            if type(mine) is Body and type(theirs) is Body:
                # Only an inner loop's first trace sees the variables as they were before it.
                one, another = mine.first_trace or mine, theirs.first_trace or theirs
                if one.level is not another.level or one.differs_from(another):
                    return True
            elif not same(mine, theirs):
                return True
        return False

    def release(self) -> None:
        """An inner loop and its outer one refer to each other, which would hold their arrays for long."""
        for first in (*self.rows[::ROW], self.first_trace):
            if type(first) is Body:
                first.release()
        self.rows, self.moved, self.first_trace, self.level.inner = [], {}, None, None
        self.born.clear()
        self.handed_on.clear()

    def _measure(self) -> NDArray[np.int64]:
        """How many rows the loop issues, for each pass of the loop around it."""
        level = self.level
        self._sizes = [first._measure() if type(first) is Body else 1 for first in self.rows[::ROW]]
        per_pass = sum(self._sizes)
        if isinstance(per_pass, int):
            self._starts = index_of(level).values * per_pass
            return level.counts * per_pass
        ends = np.concatenate([[0], np.cumsum(per_pass)])
        self._starts = ends[:-1] - ends[level.firsts]
        issued: NDArray[np.int64] = ends[level.stops] - ends[level.stops - level.counts]
        return issued

    def _place(
        self,
        columns: NDArray[np.int64],
        loop_starts: NDArray[np.int64],
        row_starts: dict[Level, list[NDArray[np.int64]]],
        pins: list[NDArray[np.int64]],
        first_row: int,
    ) -> None:
        level = self.level
        at = loop_starts.repeat(level.counts) + self._starts
        starts = row_starts[level] = []
        for index, size in enumerate(self._sizes):
            starts.append(at)
            row = self.rows[index * ROW : (index + 1) * ROW]
            if type(row[0]) is Body:
                row[0]._place(columns, at, row_starts, pins, first_row)
            else:
                for column, value in zip(columns, row, strict=True):
                    if type(value) is Varying:
                        column[at] = np.take(value.choices, values_at(value.codes, level))
                    elif type(value) is Traced or value:
                        column[at] = values_at(value, level)
            at = at + size
        for index, slot, ended_in, ended_at in self.pins:
            if ended_in is not None:
                ended_at = values_at(Traced(ended_in, row_starts[ended_in][ended_at] + first_row), level)
            pins.append(np.column_stack(np.broadcast_arrays(starts[index] + first_row, slot, ended_at)))


def enclosing(body: Body | None) -> Iterator[Body]:
    """The body, and those around it."""
    while body is not None:
        yield body
        body = body.outer


class Scale(Enum):
    """The attempts that are made on a nest, in turn."""

    USUAL = auto()
    COUNTING = auto()  # it proved large, so it is traced in pieces, only to count its instructions
    LARGE = auto()


class LargeNestError(Exception):
    """The nest needs the next Scale."""


class Nest:
    """One attempt to trace an outermost loop."""

    def __init__(self, scale: Scale, first_row: int) -> None:
        self.scale, self._first_row = scale, first_row
        self.is_trusted = False  # a ready model, which runs unguarded since its tests compare it with plain
        self.cannot_run_plainly = False  # it gives np.choose a longer table than numpy's own takes
        self.outermost: list[Body] = []  # its traces
        self.passes_to_keep: Callable[[], int] | None = None  # asked once it has been traced
        # Handles that stand for several, which are alike but for their shape or for keeping an older buffer.
        self.doubtful_shapes: set[Operand] = set()
        self.doubtful_versions: set[Version] = set()
        self.read_only: set[Operand] = set()  # handles that stand for a different tensor in each pass
        self._counted = 0

    def check_passes(self, passes: float) -> None:
        if passes > (_USUAL_PASSES if self.scale is Scale.USUAL else limits.MAX_INSTRUCTIONS):
            raise LargeNestError

    def check_instructions(self, instructions: float) -> None:
        is_large = self.scale is Scale.USUAL and instructions > _USUAL_INSTRUCTIONS
        if is_large or self._first_row + instructions > limits.MAX_INSTRUCTIONS:
            raise LargeNestError

    def count(self, body: Body) -> None:
        body.counted += len(body.rows) // ROW * body.level.size
        if body.outer:
            body.outer.counted += body.counted
        else:
            self._counted += body.counted
        body.rows = []

    def counted(self, within: Body | None = None) -> int:
        """The model's instructions so far. Within a loop, that may rest on a guess which proves wrong."""
        return self._first_row + self._counted + sum(body.counted for body in enclosing(within))

    def end(self, body: Body) -> None:
        self._total = self._kept = int(body._measure().sum())
        self.check_instructions(self._total)
        self._counts = body.level.counts
        if self.passes_to_keep and not self.cannot_run_plainly:
            passes = self.passes_to_keep()
            self._kept = int(body._starts[passes])
            body.level.end_after(passes)

    def unroll_into(self, add_chunk: Callable[[NDArray[np.int64], list[NDArray[np.int64]]], None]) -> None:
        """Gives the columns of the kept passes, and their pins as (row, slot, row before which to look)."""
        body = self.outermost[-1]
        body.level.counts = self._counts
        columns = np.zeros((ROW, self._total), np.int64)
        pins: list[NDArray[np.int64]] = []
        body._place(columns, np.zeros(1, np.int64), {}, pins, self._first_row)
        kept_pins = [chunk[chunk[:, 0] < self._first_row + self._kept] for chunk in pins]
        add_chunk(columns[:, : self._kept], kept_pins)

    def release(self) -> None:
        for body in self.outermost:
            body.level.results.clear()
            body.release()
