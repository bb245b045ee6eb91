"""Which data in GM each transfer touches for the first time, and how long ago the rest was touched.

Time is counted here in the bytes that all cores have moved.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.columns import Index, Mask, run_starts, sorted_order
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, X
from msot_jupyter.simulate.timing.device.streams import Streams

Floats = NDArray[np.float64]


class Transfers(NamedTuple):
    """The items that read or write GM. The columns from `writes` on are those of Cost."""

    item: Index
    weight: Floats
    writes: Mask
    bytes: Floats
    traffic: Floats
    lines: Floats
    tensor_bytes: Floats
    port: Floats

    @property
    def moved(self) -> Floats:
        """By all the twins."""
        return self.bytes * self.weight


class Touches(NamedTuple):
    """One item for each row that reads or writes GM."""

    transfer: Index
    new: Floats  # the share of it that the kernel has not touched before
    gap: Floats  # since the rest was touched
    rivals: Floats  # how many other cores ask for the same tile at that moment


def find_touches(program: Program, streams: Streams, transfers: Transfers, in_time: Index) -> Touches | None:
    """None if nothing is touched twice. `in_time` is the order in which the transfers start."""
    rank_of_item = np.full(len(streams.weight), -1)
    rank_of_item[transfers.item.take(in_time)] = np.arange(len(in_time))
    rank = rank_of_item.take(streams.item)
    row = np.flatnonzero(rank >= 0)
    rank = rank.take(row)
    transfer = in_time.take(rank)
    addresses = program.address
    address = np.where(transfers.writes.take(transfer), addresses[OUT].take(row), addresses[X].take(row))
    if _are_apart(address, transfer, transfers):
        return None

    order = sorted_order(rank)
    order = order.take(address.take(order).argsort(kind="stable"))
    address, transfer = address.take(order), transfer.take(order)
    clock = np.empty(len(in_time))
    clock[in_time] = transfers.moved.take(in_time).cumsum()
    size, time = transfers.bytes.take(transfer), clock.take(transfer)

    # A tile is known by its first element.
    new, gap = np.ones(len(row)), np.zeros(len(row))
    again = np.flatnonzero(address[1:] == address[:-1]) + 1
    new[again] = np.maximum(1 - size.take(again - 1) / size.take(again), 0)
    gap[again] = time.take(again) - time.take(again - 1)

    # Tiles that overlap or are cut otherwise are judged by tensor. If the kernel begins by writing it,
    # it then reads what it wrote; and no more of it is new than it holds.
    first = np.flatnonzero(run_starts(address >> OFFSET_BITS))
    counts, writes = np.diff(first, append=len(row)), transfers.writes.take(transfer)
    first_write = np.minimum.reduceat(np.where(writes, time, np.inf), first)
    first_read = np.minimum.reduceat(np.where(writes, np.inf, time), first)
    produced = (first_write < first_read) & (first_read < np.inf)
    if produced.any():
        written, read = (np.add.reduceat(new * size * side, first) for side in (writes, ~writes))
        unmatched = produced.repeat(counts) & ~writes & (new > 0)
        gap[unmatched] = (first_read - first_write).repeat(counts)[unmatched]
        new[unmatched] *= np.maximum(1 - written / np.maximum(read, 1), 0).repeat(counts)[unmatched]
    room = transfers.tensor_bytes.take(transfer.take(first)) / np.add.reduceat(new * size, first)
    if (room < 1).any():
        new *= np.minimum(room, 1).repeat(counts)
    together = np.diff(np.flatnonzero(run_starts(address, transfer)), append=len(row))
    return Touches(transfer, new, gap, (together - 1.0).repeat(together))


def _are_apart(address: Index, transfer: Index, transfers: Transfers) -> bool:
    """No tensor is both read and written, or touched for more bytes than it has; and no tile twice."""
    share = (transfers.bytes / transfers.tensor_bytes).take(transfer)
    side = (address >> OFFSET_BITS) * 2 + transfers.writes.take(transfer)
    read, written = np.bincount(side, share, (int(side.max()) | 1) + 1).reshape(-1, 2).T
    if (read * written).any() or (read + written).max() > 1 + 1e-9:
        return False
    return bool(run_starts(np.sort(address)).all())


def distances(touches: Touches, transfers: Transfers) -> Floats:
    """The distinct bytes within each gap: those moved in it whose own last touch was before it.

    This is the estimate of StatStack (Eklov and Hagersten, 2010).
    """
    size = transfers.bytes.take(touches.transfer)
    # On a scale of powers of two, with eight steps to each.
    step = (np.log2(touches.gap + 1) * 8).astype(np.int64)
    shorter = np.bincount(step, size * (1 - touches.new)).cumsum() / size.sum()
    edges = 2 ** (np.arange(len(shorter) + 1) / 8) - 1
    distinct = np.append(0, (np.diff(edges) * (1 - shorter)).cumsum())
    between: Floats = np.interp(touches.gap, edges, distinct)
    return between
