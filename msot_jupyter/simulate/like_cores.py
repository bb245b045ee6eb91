"""Finds the cores that do the same, so that each kind of work is done once for all of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.accesses import STEPS, Accesses, AccessTable
from msot_jupyter.ir.buffers import pins_within
from msot_jupyter.ir.columns import Index, Mask, Rows, Twins, run_lengths, run_starts
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.program import Program

PATTERNS_TRIED = 3  # for each core, so that cores that all differ stay linear


def by_pattern(
    table: AccessTable, wanted: Mask, core_rows: Sequence[Rows], work_out: Callable[[Accesses], Any]
) -> Iterator[Any]:
    """`work_out` of each core's `wanted` accesses. Cores whose accesses overlap alike share one result."""
    program, likeness = table.program, _likenesses(table, wanted)
    said = program.validity if program.validity.max(initial=-1) >= 0 else None
    by_allocation = [column for column in (said, table.changed_buffers) if column is not None]
    streams: Twins[list[tuple[_Pattern, Any]]] = Twins()
    for rows in core_rows:
        known = streams.get(list, likeness.take(program.signature[rows]))
        pins = pins_within(program.pins, rows)
        recent = known[::-1][:PATTERNS_TRIED]
        found = next((one for one in recent if one[0].fits(rows, pins)), None)
        if found is None:
            accesses = table.accesses(rows, wanted)
            known.append(found := (_Pattern(accesses, pins, by_allocation), work_out(accesses)))
        yield found[1]


def same_instructions(program: Program, groups: Sequence[Rows], tags: Sequence[Any]) -> list[list[int]]:
    """Sorts the groups of rows into those with one tag and the same signatures, whatever cores flags name."""
    first: dict[object, int] = {}
    alike = np.array(
        [
            first.setdefault((one.role, one.unit), at) if one.role else at
            for at, one in enumerate(program.signatures)
        ]
    )
    twins: Twins[list[int]] = Twins()
    sorts = []
    for at, (rows, tag) in enumerate(zip(groups, tags, strict=True)):
        members = twins.get(list, alike.take(program.signature[rows]), tag=tag)
        sorts += [members] * (not members)
        members.append(at)
    return sorts


def _likenesses(table: AccessTable, wanted: Mask) -> NDArray[np.int32]:
    """For each signature, the first that uses its operands in the same way, whatever their shapes."""
    traits = np.column_stack([table.use, table.memory, table.buffers, table.validity, table.is_queue])
    traits *= wanted[:, None]
    traits[::STEPS, 0] += table.unit_of_signature.astype(np.int64) << 8
    first: dict[bytes, int] = {}
    rows = traits.reshape(-1, STEPS * traits.shape[1])
    return np.array([first.setdefault(row.tobytes(), at) for at, row in enumerate(rows)], np.int32)


class _Pattern:
    """One core's accesses, and a quick test of whether those of another with the same likenesses overlap so.

    Overlaps stay the same when allocations are renumbered, or when all the accesses to one are moved along
    it. If those all start at the same byte, they all overlap, so their shapes do not matter either.
    """

    def __init__(self, accesses: Accesses, pins: Index, by_allocation: list[NDArray[Any]]) -> None:
        self._accesses, self._pins, self._by_allocation = accesses, pins, by_allocation

    @cached_property
    def _outline(self) -> tuple[Index, Index, Index, Index, Accesses]:
        accesses = self._accesses
        heads = np.flatnonzero(run_starts(accesses.first))
        counts = run_lengths(heads, len(accesses))
        flat = accesses.slot * len(accesses.table.program) + accesses.row
        apart = accesses.offset - accesses.offset.take(accesses.first)
        return flat, heads, counts, apart, accesses.only(accesses.sharing_a_buffer(apart != 0))

    def fits(self, rows: Rows, pins: Index) -> bool:
        flat, heads, counts, apart, scattered = self._outline
        table, row = self._accesses.table, self._accesses.row
        at = flat + rows.start if isinstance(rows, slice) else flat - row + rows.take(row)
        address = table.program.address.ravel().take(at)
        starts = address.take(heads)
        address -= apart
        if np.count_nonzero(address - starts.repeat(counts)) or pins.tobytes() != self._pins.tobytes():
            return False
        if len(scattered):
            operand = table.program.signature[rows].take(scattered.row) * STEPS + scattered.operand % STEPS
            if (table.shape.take(operand) != scattered.shape).any():
                return False
        allocations = starts >> OFFSET_BITS
        for column in self._by_allocation:
            if (column.take(allocations) != column.take(self._accesses.buffer.take(heads))).any():
                return False
        allocations.sort()
        return not np.count_nonzero(allocations[1:] == allocations[:-1])
