"""What one trace of a loop's body issued, and how it unrolls into rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.errors import ModelError
from msot_jupyter.ir.builder import ROW
from msot_jupyter.ir.limits import check_instruction_count
from msot_jupyter.model.operand import Operand, Version
from msot_jupyter.model.tracing.traced import Level, Traced, apply, values_at
from msot_jupyter.model.tracing.varying import Varying, same


class Body:
    def __init__(self, level: Level, outer: "Body | None", *, is_first: bool) -> None:
        self.level, self.outer = level, outer
        self.is_open = True
        self.first_trace: Body | None = None  # of the same run of the loop, unless this is it
        # Inside a first trace, inner loops skip their checks: the second trace makes them.
        self.is_hasty: bool = is_first or (outer is not None and outer.is_hasty)
        self.rows: list[Any] = []  # an inner loop is a row that starts with its Body
        # Operands on an older buffer: (row, slot, level, row of that level before which to look).
        self.pins: list[tuple[int, int, Level | None, int]] = []
        self.declared = 0  # tensors, ranges and inner loops so far; it names each across traces
        self.new_tensors = 0  # with those of the first trace of each inner loop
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

    def first_difference(self, other: "Body") -> Any:
        """The site of the first row that the two traces issued differently, or None."""
        for at in range(0, max(len(self.rows), len(other.rows)), ROW):
            mine, theirs = self.rows[at : at + ROW], other.rows[at : at + ROW]
            if mine and theirs and type(mine[0]) is Body and type(theirs[0]) is Body:
                # Only an inner loop's first trace sees the variables as they were before it.
                one, another = (row[0].first_trace or row[0] for row in (mine, theirs))
                inner = one.first_difference(another) if one.level is another.level else mine[1]
                if inner is not None:
                    return inner
            elif len(mine) != len(theirs) or not all(map(same, mine, theirs)):
                return (mine or theirs)[1]
        for pin in set(self.pins) ^ set(other.pins):
            return self.rows[pin[0] * ROW + 1]
        return None

    def unroll(self, first_row: int) -> tuple[NDArray[np.int64], list[NDArray[np.int64]]]:
        """The columns of every pass in order, and their pins as (row, slot, row before which to look)."""
        total = int(self._measure().sum())
        check_instruction_count(first_row + total)
        columns = np.zeros((ROW, total), np.int64)
        pins: list[NDArray[np.int64]] = []
        self._place(columns, np.zeros(1, np.int64), {}, pins, first_row)
        return columns, pins

    def _measure(self) -> NDArray[np.int64]:
        """How many rows the loop issues, for each pass of the loop around it."""
        level = self.level
        self._sizes = [first._measure() if type(first) is Body else 1 for first in self.rows[::ROW]]
        per_pass = sum(self._sizes)
        if isinstance(per_pass, int):
            self._starts = level.index.values * per_pass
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
