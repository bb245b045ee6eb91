"""Cuts GM into cells, so that each transfer covers whole cells and L2 can be followed cell by cell.

An allocation is seen as a matrix whose rows are as long as the commonest pitch of its transfers. A strided
tile is then a rectangle, and the edges of all rectangles cut the matrix into cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.columns import Index, run_lengths, run_starts, spans
from msot_jupyter.ir.limits import OFFSET_BITS, OFFSET_MASK
from msot_jupyter.ir.operand import Runs

# An allocation is followed byte for byte while its transfers cover no more cells than the first figure, or
# than the second for each transfer. Past that, neighbouring cells are joined, which keeps the time linear.
MOST_CELLS, MOST_CELLS_EACH = 1 << 17, 4


class Pieces(NamedTuple):
    """Each cell that each transfer covers."""

    transfer: Index
    cell: Index
    bytes: Index


class _Stripes(NamedTuple):
    """`rows` runs of `run` bytes, one pitch of their allocation apart."""

    region: Index
    address: Index
    run: Index
    rows: Index


def cut_into_cells(address: Index, layout: Index, layouts: Sequence[Runs]) -> Pieces | None:
    """None if no byte is touched twice. `layout` is each transfer's index into `layouts`."""
    if any(one.first for one in layouts):
        address = address + np.array([one.first for one in layouts]).take(layout)
    order = address.argsort(kind="stable")
    address, layout = address.take(order), layout.take(order)
    if lie_apart(address, np.array([one.span for one in layouts]).take(layout)):
        return None

    # Transfers of the same bytes are one region, which is cut once.
    first = np.flatnonzero(run_starts(address, layout))
    uses = run_lengths(first, len(order))
    address, layout = address.take(first), layout.take(first)
    allocation = run_starts(address >> OFFSET_BITS).cumsum() - 1
    budget = np.maximum(np.bincount(allocation, uses) * MOST_CELLS_EACH, MOST_CELLS)
    stripes, pitch = _stripes(allocation << OFFSET_BITS | address & OFFSET_MASK, layout, layouts, budget)
    region, cell, size = _cells(*_rectangles(stripes, pitch), uses, budget)
    times = uses.take(region)
    transfer = order.take(spans(first.take(region), first.take(region) + times))
    return Pieces(transfer, cell.repeat(times), size.repeat(times))


def lie_apart(address: Index, span: Index) -> bool:
    return bool((np.diff(address) >= span[:-1]).all())


def _stripes(address: Index, layout: Index, layouts: Sequence[Runs], budget: Index) -> tuple[_Stripes, Index]:
    """Also gives the pitch of each allocation. Axes with any other stride are unrolled."""
    run, rows = np.array([(one.length, one.number) for one in layouts]).take(layout, 0).T
    allocation, pitch = address >> OFFSET_BITS, np.full(len(budget), OFFSET_MASK)
    depth = max(len(one.axes) for one in layouts)
    region = np.arange(len(address))
    if not depth:
        return _Stripes(region, address, run, rows), pitch
    padded = [
        sorted([*one.axes, *[(OFFSET_MASK, 1)] * (depth - len(one.axes))], key=lambda axis: -axis[1])
        for one in layouts
    ]
    strides, counts = np.array(padded).take(layout, 0).T

    order = np.lexsort((strides[0], allocation))
    starts = np.flatnonzero(run_starts(allocation.take(order), strides[0].take(order)))
    commonest = order.take(starts.take(np.add.reduceat(counts[0].take(order) - 1, starts).argsort()))
    pitch[allocation.take(commonest)] = strides[0].take(commonest)

    count = np.where(strides[0] == pitch.take(allocation), counts[0], 1)
    counts[0] //= count
    # Past the budget, scattered runs count as if they lay side by side.
    packed = (np.bincount(allocation, rows // count) > budget).take(allocation) & (rows > count)
    run, count, counts = (
        np.where(packed, run * rows, run),
        np.where(packed, 1, count),
        np.where(packed, 1, counts),
    )
    for lengths, steps in zip(counts, strides, strict=True):
        if lengths.max() > 1:
            times = lengths.take(region)
            region = region.repeat(times)
            address = address.repeat(times) + spans(0 * times, times) * steps.take(region)
    return _Stripes(region, address, run.take(region), count.take(region)), pitch


def _rectangles(stripes: _Stripes, pitches: Index) -> tuple[Index, Index, Index]:
    """The region of each, and its first and end row and column, which carry the allocation's number."""
    region, address, run, count = stripes
    base, pitch = address & ~OFFSET_MASK, pitches.take(address >> OFFSET_BITS)
    top, left = np.divmod(address & OFFSET_MASK, pitch)
    wraps, right = (left + run - 1) // pitch, left + run
    parts = [np.array([region, base, top, top + count, left, np.minimum(right, pitch)])]
    if wraps.any():  # a run that passes the end of a row has a tail, and perhaps whole rows before that
        tail = [region, base, top + wraps, top + wraps + count, 0 * left, right - wraps * pitch]
        body = [region, base, top + 1, top + wraps, 0 * left, pitch]
        parts += [np.array(tail)[:, wraps > 0], np.array(body)[:, wraps > 1]]
    table = np.hstack(parts)
    return table[0], table[2:4] + table[1], table[4:] + table[1]


def _cells(region: Index, rows: Index, columns: Index, uses: Index, budget: Index) -> tuple[Index, ...]:
    """For each cell of each rectangle: the region, the cell's number and its bytes."""
    allocation, weight = rows[0] >> OFFSET_BITS, uses.take(region)
    (ys, y), (xs, x) = (np.unique(edges, return_inverse=True) for edges in (rows, columns))
    while True:
        height, width = y[1] - y[0], x[1] - x[0]
        excess = np.bincount(allocation, weight * height * width.astype(float)) / budget
        if excess.max() <= 1:
            break
        tall = np.bincount(allocation, weight * (height - width)) > 0
        step = np.ceil(excess).astype(np.int64)
        before = len(ys) + len(xs)
        (ys, y), (xs, x) = _thinned(ys, y, np.where(tall, step, 1)), _thinned(xs, x, np.where(tall, 1, step))
        if len(ys) + len(xs) == before:
            break
    count = height * width
    down, across = np.divmod(spans(0 * count, count), width.repeat(count))
    down += y[0].repeat(count)
    across += x[0].repeat(count)
    cell = np.unique(down * len(xs) + across, return_inverse=True)[1]
    return region.repeat(count), cell, np.diff(ys).take(down) * np.diff(xs).take(across)


def _thinned(cuts: Index, edges: Index, step: Index) -> tuple[Index, Index]:
    """Keeps one in `step` of each allocation's cuts, and its outer two. Edges move down to a kept cut."""
    allocation = cuts >> OFFSET_BITS
    outer = run_starts(allocation)
    kept = outer | np.roll(outer, -1) | (np.arange(len(cuts)) % step.take(allocation) == 0)
    return cuts[kept], (kept.cumsum() - 1).take(edges)
