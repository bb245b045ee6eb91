"""The order that data imposes within one core."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.accesses import GM, Accesses
from msot_jupyter.ir.buffers import by_buffer
from msot_jupyter.ir.columns import NO_ROWS, Index, Mask, sorted_order
from msot_jupyter.ir.operand import Validity
from msot_jupyter.ir.overlap import latest_overlap, next_overlap
from msot_jupyter.ir.signature import READ


class Hazards(NamedTuple):
    """Row `after` starts once row `before` has ended."""

    before: Index
    after: Index
    # Reads of data that must come from another core, if from anywhere.
    unmet_row: Index
    unmet_slot: Index


def find_hazards(accesses: Accesses) -> Hazards:
    """A read waits for the write before it. An on-chip write waits for the reads and the write before it."""
    in_place = accesses.in_place
    accesses, order = by_buffer(accesses)
    first, in_place = accesses.first, in_place if order is None else in_place.take(order)
    before, after, is_fed = _pairs(accesses, first)
    unfed = np.flatnonzero((accesses.use == READ) & ~is_fed)
    unfed = unfed[accesses.validity(unfed) >= Validity.UNWRITTEN]
    unmet = accesses.take(unfed[_is_on_chip(accesses)[unfed]])
    if len(unmet):
        # A read with no write before it counts as issued just after the first one after it.
        is_early = np.zeros(len(first), bool)
        is_early[unfed] = True
        is_early &= _is_on_chip(accesses)
        read, write = next_overlap(accesses.regions, first, is_early, accesses.is_write & ~in_place)
        is_early[read] = False
        unmet = accesses.take(np.flatnonzero(is_early))
        if len(read):
            time = np.arange(len(first)) * 2
            time[read] = write * 2 + 1
            accesses = accesses.take(sorted_order(time))
            before, after, _ = _pairs(accesses, first)
    return Hazards(before, after, unmet.row, unmet.slot)


def _is_on_chip(accesses: Accesses) -> Mask:
    on_chip: Mask = accesses.memory != GM
    return on_chip


def _pairs(accesses: Accesses, first: Index) -> tuple[Index, Index, Mask]:
    """The rows that must keep their order, and which accesses have a write before them.

    A pipe runs in order, so only the latest conflicting access on each pipe matters.
    """
    row, is_write, regions = accesses.row, accesses.is_write, accesses.regions
    unit = accesses.unit
    is_read, overwrites = ~is_write, is_write & _is_on_chip(accesses)
    is_fed = np.zeros(len(first), bool)
    befores, afters = [NO_ROWS], [NO_ROWS]
    for pipe in np.flatnonzero(np.bincount(unit)):
        here = unit == pipe
        read, write = latest_overlap(regions, first, is_read, is_write & here)
        is_fed[read] = True
        before, after = row.take(write), row.take(read)
        # On one pipe the order is already there, unless the read was issued first.
        matters = ~here.take(read) | (before > after)
        write, earlier = latest_overlap(regions, first, overwrites & ~here, here)
        befores += before[matters], row.take(earlier)
        afters += after[matters], row.take(write)
    return np.concatenate(befores), np.concatenate(afters), is_fed
