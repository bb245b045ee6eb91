"""Cores that use their tensors alike have their hazards worked out once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.model.limits import OFFSET_BITS
from msot_jupyter.simulate.accesses import Accesses
from msot_jupyter.simulate.columns import Index, run_lengths, run_starts
from msot_jupyter.simulate.hazards import find_hazards


class Pattern:
    """One core's hazards, and a quick test of whether another with the same signatures has them too.

    Hazards stay the same when tensors are renumbered, or when all the accesses to one are moved along it.
    """

    def __init__(
        self, accesses: Accesses, pins: NDArray[np.int64], buffers: Index, by_tensor: list[NDArray[Any]]
    ) -> None:
        self.hazards = find_hazards(accesses, pins, buffers)
        self._accesses, self._pins, self._by_tensor = accesses, pins, by_tensor

    @cached_property
    def _outline(self) -> tuple[Index, Index, Index, Index]:
        accesses = self._accesses
        heads = np.flatnonzero(run_starts(accesses.first))
        flat = accesses.slot * len(accesses.operands.program) + accesses.row
        apart = accesses.offset - accesses.offset.take(accesses.first)
        return flat, heads, run_lengths(heads, len(flat)), apart

    def fits(self, rows: slice | Index, pins: NDArray[np.int64]) -> bool:
        flat, heads, counts, apart = self._outline
        row = self._accesses.row
        at = flat + rows.start if isinstance(rows, slice) else flat - row + rows.take(row)
        address = self._accesses.operands.program.address.ravel().take(at)
        leading = address.take(heads)
        address -= apart
        tensors, own = leading >> OFFSET_BITS, self._accesses.tensor.take(heads)
        return bool(
            (address == leading.repeat(counts)).all()
            and run_starts(np.sort(tensors)).all()
            and np.array_equal(pins, self._pins)
            and all((column.take(tensors) == column.take(own)).all() for column in self._by_tensor)
        )
