"""Which transfers L2 serves, from what was touched before and how much has been touched since.

L2 is write-back: a write reaches HBM only once L2 is full enough to evict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.device import Parameters
from msot_jupyter.model.limits import OFFSET_BITS
from msot_jupyter.model.program import Program
from msot_jupyter.model.signature import OUT, X
from msot_jupyter.simulate.columns import Index, Mask, run_starts, sorted_order
from msot_jupyter.simulate.device.streams import Streams
from msot_jupyter.simulate.settings import Settings

Floats = NDArray[np.float64]


class Transfers(NamedTuple):
    """The items that read or write GM."""

    item: Index
    weight: Floats
    bytes: Floats
    traffic: Floats
    lines: Floats
    writes: Mask
    tensor_bytes: Floats


class _Touches(NamedTuple):
    """One item for each row that reads or writes GM."""

    transfer: Index
    new: Floats  # the share of it that the kernel has not touched before
    gap: Floats  # the bytes moved since the rest was touched
    rivals: Floats


class Service(NamedTuple):
    """For each transfer. Twins ask at the same time, so each has the mean of them all."""

    miss: Floats  # the share of its bytes that HBM moves
    rivals: Floats  # how many other cores ask for the same tile at that moment


def serve(
    program: Program,
    streams: Streams,
    transfers: Transfers,
    start: Index,
    settings: Settings,
    parameters: Parameters,
) -> Service:
    in_time = sorted_order(start - start.min())
    moved = transfers.bytes * transfers.weight
    clock = np.empty(len(start))  # the bytes that have been moved before each transfer
    clock[in_time] = moved.take(in_time).cumsum() - moved.take(in_time)
    touches = _touches(program, streams, transfers, clock, in_time)
    rivals = _mean(touches.rivals, touches, transfers)
    if settings.hit_ratio is not None:
        return Service(np.full(len(start), 1 - float(settings.hit_ratio)), rivals)
    return Service(_misses(touches, transfers, in_time, settings, parameters), rivals)


def _mean(values: Floats, touches: _Touches, transfers: Transfers) -> Floats:
    means: Floats = np.bincount(touches.transfer, values, len(transfers.item)) / transfers.weight
    return means


def _misses(
    touches: _Touches, transfers: Transfers, in_time: Index, settings: Settings, parameters: Parameters
) -> Floats:
    capacity = settings.chip.l2_bytes
    kept = capacity * parameters.l2_kept

    def lost(distance: Floats | float) -> Floats:
        """The chance that data is gone once so many other bytes have been touched."""
        return np.interp(distance, (kept, capacity), (0, 1))

    new = _mean(touches.new, touches, transfers)
    new_bytes = new * transfers.bytes * transfers.weight
    footprint = float(new_bytes.sum())
    evicted: Floats | float = 0.0
    if footprint > kept:
        distance = np.minimum(_distances(touches, transfers), footprint)
        evicted = _mean((1 - touches.new) * lost(distance), touches, transfers)
    if settings.cache == "warm":  # the launch before touched the same data
        return new * lost(footprint) + evicted
    absent = 1.0
    if settings.cache == "in_model":
        absent = min(new_bytes[~transfers.writes].sum() / (capacity * parameters.in_model_kept), 1)
    filled = np.empty(len(new))
    filled[in_time] = new_bytes.take(in_time).cumsum()
    written_back = np.interp(filled, (capacity * parameters.l2_dirty, capacity), (0, 1))
    return new * np.where(transfers.writes, written_back, absent) + evicted


def _touches(
    program: Program, streams: Streams, transfers: Transfers, clock: Floats, in_time: Index
) -> _Touches:
    rank_of_item = np.full(len(streams.weight), -1)
    rank_of_item[transfers.item.take(in_time)] = np.arange(len(in_time))
    rank = rank_of_item.take(streams.item)
    row = np.flatnonzero(rank >= 0)
    rank = rank.take(row)
    order = sorted_order(rank)
    row, transfer = row.take(order), in_time.take(rank.take(order))
    writes = transfers.writes.take(transfer)
    address = np.where(writes, program.address[OUT].take(row), program.address[X].take(row))
    order = np.argsort(address, kind="stable")
    address, transfer, writes = address.take(order), transfer.take(order), writes.take(order)

    # A tile is known by its first element.
    size, time = transfers.bytes.take(transfer), clock.take(transfer)
    new, gap = np.ones(len(row)), np.zeros(len(row))
    again = np.flatnonzero(address[1:] == address[:-1]) + 1
    new[again] = np.maximum(1 - size.take(again - 1) / size.take(again), 0)
    gap[again] = time.take(again) - time.take(again - 1)

    # Tiles that overlap or are cut otherwise are judged by tensor. No more is new than it holds, and
    # nothing that is read is new if the kernel began by writing it.
    first = np.flatnonzero(run_starts(address >> OFFSET_BITS))
    counts = np.diff(first, append=len(row))
    first_write = np.minimum.reduceat(np.where(writes, time, np.inf), first)
    first_read = np.minimum.reduceat(np.where(writes, np.inf, time), first)
    produced = (first_write < first_read) & (first_read < np.inf)
    if produced.any():
        unmatched = produced.repeat(counts) & ~writes & (new > 0)
        gap[unmatched] = (first_read - first_write).repeat(counts)[unmatched]
        new[unmatched] = 0
    room = transfers.tensor_bytes.take(transfer.take(first)) / np.add.reduceat(new * size, first)
    if (room < 1).any():
        new *= np.minimum(room, 1).repeat(counts)
    together = np.diff(np.flatnonzero(run_starts(address, transfer)), append=len(row))
    return _Touches(transfer, new, gap, (together - 1.0).repeat(together))


def _distances(touches: _Touches, transfers: Transfers) -> Floats:
    """The distinct bytes within each gap: those moved in it whose own last touch was before it.

    This is the estimate of StatStack (Eklov and Hagersten, 2010).
    """
    size = transfers.bytes.take(touches.transfer)
    total = size.sum()
    # On a scale of powers of two, with eight steps to each.
    step = (np.log2(touches.gap + 1) * 8).astype(np.int64)
    shorter = np.bincount(step, size * (1 - touches.new)).cumsum() / total
    edges = 2 ** (np.arange(len(shorter) + 1) / 8) - 1
    distinct = np.append(0, (np.diff(edges) * (1 - shorter)).cumsum())
    at_least = np.append(0, shorter)
    distances: Floats = distinct.take(step) + (touches.gap - edges.take(step)) * (1 - at_least.take(step))
    return distances
