"""Which of its buffers each access to a tensor uses."""

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import ROW_BITS, Index
from msot_jupyter.ir.overlap import latest_overlap


def turns(accesses: Accesses, pins: NDArray[np.int64], buffers: Index) -> Index:
    """For one core's accesses, how often each one's tensor had moved on: its buffer, modulo `buffers`.

    A write that does not read the tensor moves it on if it overlaps what the current buffer holds.
    """
    first = accesses.first
    writes = accesses.is_write & (buffers > 1)
    moves_on = writes & ~accesses.in_place
    pinned, looks_before = _pinned(accesses, pins)
    pinned, looks_before = pinned[~moves_on[pinned]], looks_before[~moves_on[pinned]]
    writes[pinned] = False
    write, overlapped = latest_overlap(accesses.conflict_regions, first, moves_on, writes)

    # Overlapping the write just before always moves on. Otherwise it depends on where the last move was.
    moved = np.zeros(len(first), bool)
    count = writes.cumsum()
    certain = count.take(write) - count.take(overlapped) == 1
    moved[write[certain]] = True
    if not certain.all():
        last_certain = np.maximum.accumulate(np.where(certain, write, 0))[~certain]
        last, later = 0, []
        for at, earlier, floor in zip(
            write[~certain].tolist(), overlapped[~certain].tolist(), last_certain.tolist(), strict=True
        ):
            if earlier >= last and earlier >= floor:
                last = at
                later.append(at)
        moved[later] = True
    turn = moved.cumsum()
    turn -= turn.take(first)
    if len(pinned):
        time = accesses.tensor << ROW_BITS | accesses.row
        before = time.searchsorted(accesses.tensor[pinned] << ROW_BITS | looks_before) - 1
        turn[pinned] = turn[np.maximum(before, first[pinned])]
    return turn


def _pinned(accesses: Accesses, pins: NDArray[np.int64]) -> tuple[Index, Index]:
    """The accesses that keep an older buffer, and the row before which it was the newest."""
    if not len(pins):
        return pins[:, 0], pins[:, 0]
    keys = pins[:, 0] * 4 + pins[:, 1]
    order = keys.argsort()
    wanted = accesses.row * 4 + accesses.slot
    at = order[np.minimum(keys[order].searchsorted(wanted), len(keys) - 1)]
    pinned = np.flatnonzero(keys[at] == wanted)
    return pinned, pins[at[pinned], 2]


def pins_within(pins: NDArray[np.int64], rows: slice | Index) -> NDArray[np.int64]:
    """The pins of some rows, renumbered as those rows are."""
    if not len(pins):
        return pins
    if isinstance(rows, slice):
        rows = np.arange(rows.start, rows.stop)
    at = rows.searchsorted(pins[:, ::2])
    mine = rows[np.minimum(at[:, 0], len(rows) - 1)] == pins[:, 0]
    return np.column_stack([at[mine, 0], pins[mine, 1], at[mine, 1]])
