"""Cores that use their tensors alike have their hazards worked out once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.accesses import STEPS, Accesses, AccessTable
from msot_jupyter.ir.columns import Index, Mask, run_lengths, run_starts
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.simulate.hazards import find_hazards


def likenesses(table: AccessTable, wanted: Mask) -> NDArray[np.int32]:
    """For each signature, the first that uses its operands in the same way, whatever their shapes."""
    traits = np.column_stack([table.use, table.memory, table.buffers, table.validity])
    traits *= wanted[:, None]
    traits[::STEPS, 0] += table.unit_of_signature.astype(np.int64) << 8
    first: dict[bytes, int] = {}
    rows = traits.reshape(-1, STEPS * traits.shape[1])
    return np.array([first.setdefault(row.tobytes(), at) for at, row in enumerate(rows)], np.int32)


class Pattern:
    """One core's hazards, and a quick test of whether another with the same likenesses has them too.

    Hazards stay the same when tensors are renumbered, or when all the accesses to one are moved along it.
    If those all start at the same element, they all overlap, so their shapes do not matter either.
    """

    def __init__(self, accesses: Accesses, pins: NDArray[np.int64], by_tensor: list[NDArray[Any]]) -> None:
        self.hazards = find_hazards(accesses)
        self._accesses, self._pins, self._by_tensor = accesses, pins, by_tensor

    @cached_property
    def _outline(self) -> tuple[Index, Index, Index, Index, Accesses]:
        accesses = self._accesses
        heads = np.flatnonzero(run_starts(accesses.first))
        counts = run_lengths(heads, len(accesses))
        flat = accesses.slot * len(accesses.table.program) + accesses.row
        apart = accesses.offset - accesses.offset.take(accesses.first)
        is_scattered = np.zeros(len(flat), bool)
        is_scattered[accesses.first[apart != 0]] = True
        return flat, heads, counts, apart, accesses.take(np.flatnonzero(is_scattered.take(accesses.first)))

    def fits(self, rows: slice | Index, pins: NDArray[np.int64]) -> bool:
        flat, heads, counts, apart, scattered = self._outline
        table, row = self._accesses.table, self._accesses.row
        at = flat + rows.start if isinstance(rows, slice) else flat - row + rows.take(row)
        address = table.program.address.ravel().take(at)
        tensors = address.take(heads)
        address -= apart
        if np.count_nonzero(address - tensors.repeat(counts)) or pins.tobytes() != self._pins.tobytes():
            return False
        if len(scattered):
            operand = table.program.signature[rows].take(scattered.row) * STEPS + scattered.operand % STEPS
            if (table.shape.take(operand) != scattered.shape).any():
                return False
        tensors >>= OFFSET_BITS
        for column in self._by_tensor:
            if (column.take(tensors) != column.take(self._accesses.buffer.take(heads))).any():
                return False
        tensors.sort()
        return not np.count_nonzero(tensors[1:] == tensors[:-1])
