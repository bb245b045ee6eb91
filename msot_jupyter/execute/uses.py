"""Reads and writes of buffers in time: a read is at its instruction's start, and a write at its end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msot_jupyter.ir.columns import Index, Mask, first_of_run, run_starts
from msot_jupyter.ir.signature import OUT


@dataclass(frozen=True, eq=False)
class Uses:
    """One item an operand, by buffer and then by `time`. At one moment, writes come before reads."""

    row: Index
    slot: Index
    buffer: Index
    start: Index  # of the instruction
    end: Index

    @classmethod
    def of(cls, buffer: Index, chosen: Mask, start: Index, end: Index) -> "Uses":
        """`buffer`, `chosen` and `start` are [slot, row]."""
        slot, row = np.nonzero(chosen)
        time = np.where(slot == OUT, end[row] * 2, start[slot, row] * 2 + 1)
        order = np.lexsort((time, buffer[slot, row]))
        slot, row = slot[order], row[order]
        return cls(row, slot, buffer[slot, row], start[slot, row], end[row])

    @cached_property
    def writes(self) -> Mask:
        writes: Mask = self.slot == OUT
        return writes

    @cached_property
    def first(self) -> Index:
        """The first use of each buffer that has any."""
        return np.flatnonzero(run_starts(self.buffer))

    def for_each_buffer(self, combine: np.ufunc, values: Index) -> Index:
        combined: Index = combine.reduceat(values, self.first)
        return combined

    @cached_property
    def _spell(self) -> Index:
        """The write before each use, or else the buffer's first use."""
        return first_of_run(run_starts(self.buffer) | self.writes)

    @cached_property
    def _next_write(self) -> Index:
        """The next write to the same buffer, or -1."""
        writes = np.append(np.flatnonzero(self.writes), -1)
        following = writes[self.writes.cumsum()]
        return np.where(self.buffer[following] == self.buffer, following, -1)

    def disturbed(self) -> Mask:
        """The reads whose buffer another instruction writes before theirs ends."""
        write = self._next_write
        write = np.where((write >= 0) & (self.row[write] == self.row), self._next_write[write], write)
        is_disturbed: Mask = ~self.writes & (write >= 0) & (self.end[write] <= self.end)
        return is_disturbed

    def bypass(self, key: Index, is_copy: Mask, overwrites: Mask) -> tuple[Index, Index, Index]:
        """Reads of exactly what a copy wrote, that copy for each, and the copies that nothing else needs.

        `key` is equal where uses are of the same view.
        """
        spell, following = self._spell, self._next_write
        is_served = ~self.writes & is_copy[spell] & (key == key[spell])
        is_spare = is_copy & ((following < 0) | ((key[following] == key) & overwrites[following]))
        is_spare[spell[~self.writes & ~is_served]] = False
        return np.flatnonzero(is_served), spell[is_served], np.flatnonzero(is_spare)
