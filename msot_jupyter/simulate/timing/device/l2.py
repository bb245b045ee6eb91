"""Which bytes L2 serves, from the addresses of the transfers and their times on a chip with no contention.

L2 keeps what was used last. It is write-back: a write reaches HBM only once L2 has begun to fill.
"""

from typing import NamedTuple

import numpy as np

from msot_jupyter.hardware.device import Parameters
from msot_jupyter.ir.columns import Floats, Index, Mask, run_starts, sorted_order
from msot_jupyter.simulate.settings import CACHE_STATES
from msot_jupyter.simulate.timing.device.cells import cut_into_cells
from msot_jupyter.simulate.timing.device.transfers import Transfers

COLD, WARM, IN_MODEL, BYPASS = map(CACHE_STATES.index, ("cold", "warm", "in_model", "bypass"))
_DIGITS = 6  # of a mean; the rest is the noise of running sums


class Service(NamedTuple):
    """For each transfer."""

    miss: Floats  # the share of its bytes that HBM moves
    waits: Floats  # the share that it waits for HBM to move, for itself or for a rival
    rivals: Floats  # how many other transfers read the same bytes at that moment


class _Touches(NamedTuple):
    """Each time that some bytes are read or written."""

    transfer: Index
    bytes: Floats
    state: Index  # of their tensor at launch
    is_first: Mask  # the kernel has not touched them before
    dirties: Mask  # it is their first write
    gap: Floats  # the bytes that the chip has moved since they were last touched
    rivals: Floats
    leader: Index  # the first of the rivals, or itself


def serve(
    transfers: Transfers, start: Index, capacity: int, hit_ratio: float | None, parameters: Parameters
) -> Service:
    moments = _Moments(start, start + transfers.cycles)
    touches = _touches(transfers, moments)
    if hit_ratio is None:
        miss = _misses(touches, transfers.writes, moments, capacity, parameters)
    else:
        miss = np.full(len(touches.bytes), 1 - float(hit_ratio))

    def shared(values: Floats) -> Floats:
        if are_equal(values):
            return np.full(len(start), values[0].round(_DIGITS))
        own = np.bincount(touches.transfer, values * touches.bytes, len(start))
        every = np.bincount(touches.transfer, touches.bytes, len(start))
        return moments.mean(own / np.maximum(every, 1), transfers.moved, transfers.writes)

    return Service(
        np.minimum(shared(miss), 1),
        shared(np.maximum(miss, miss.take(touches.leader))),
        shared(touches.rivals),
    )


def are_equal(values: Floats) -> bool:
    return bool(values.min() == values.max())


class _Moments:
    """The distinct times at which transfers start or end."""

    def __init__(self, start: Index, end: Index) -> None:
        edges = np.concatenate([start, end])
        order = edges.argsort(kind="stable")  # quick, since each pipe's are in order already
        edges = edges.take(order)
        distinct = run_starts(edges)
        at = np.empty(len(edges), np.int64)
        at[order] = distinct.cumsum() - 1
        self.times, self.start, self.end = edges[distinct], at[: len(start)], at[len(start) :]
        self.cycles = end - start

    def total(self, moment: Index, amounts: Floats) -> Floats:
        """For each moment, the sum of the amounts up to and including it."""
        return np.bincount(moment, amounts, len(self.times)).cumsum()

    def mean(self, values: Floats, moved: Floats, writes: Mask) -> Floats:
        """Each transfer's value, averaged with those under way in the same direction. Totals stay the same.

        Which of several cores happens to ask first is chance, and all of them wait for the answer.
        """
        means = values.copy()
        for side in (np.flatnonzero(writes), np.flatnonzero(~writes)):
            own = values.take(side)
            if len(own) and not are_equal(own):
                start, end, cycles = (column.take(side) for column in (self.start, self.end, self.cycles))
                rate = moved.take(side) / cycles
                part, whole = (self.total(start, one) - self.total(end, one) for one in (rate * own, rate))
                now = np.where(whole > rate.min() / 2, part / np.maximum(whole, rate.min() / 2), 0)
                area = np.append(0, (now[:-1] * np.diff(self.times)).cumsum())
                means[side] = (area.take(end) - area.take(start)) / cycles
        return np.maximum(means, 0).round(_DIGITS)


def _touches(transfers: Transfers, moments: _Moments) -> _Touches:
    of_row, state = transfers.of_row, transfers.state
    pieces = cut_into_cells(transfers.address, transfers.layout.take(of_row), transfers.layouts)
    if pieces is None:
        transfer, size = np.arange(len(transfers.item)), transfers.moved
        if state.min() < state.max():  # twins may differ in it
            transfer, size = of_row, transfers.bytes.take(of_row)
        none = np.zeros(len(transfer))
        return _Touches(
            transfer,
            size,
            state[: len(transfer)],
            none == 0,
            transfers.writes.take(transfer),
            none,
            none,
            np.arange(len(none)),
        )

    transfer, count = of_row.take(pieces.transfer), len(moments.times)
    key = pieces.cell * count + moments.start.take(transfer)
    # At the same moment, a write comes before a read.
    rank = key * 2 + ~transfers.writes.take(transfer)
    order = sorted_order(rank) if rank.max() < 1 << 35 else rank.argsort(kind="stable")
    key, cell, transfer = key.take(order), pieces.cell.take(order), transfer.take(order)
    state, size = state.take(pieces.transfer.take(order)), pieces.bytes.take(order).astype(np.float64)
    writes, moment = transfers.writes.take(transfer), key - cell * count

    # What bypasses L2 leaves nothing there for the next touch.
    is_first = run_starts(cell)
    is_first[1:] |= (state[1:] == BYPASS) | (state[:-1] == BYPASS)
    written = np.flatnonzero(writes)
    dirties = np.zeros(len(key), bool)
    dirties[written] = run_starts(cell.take(written))
    clock = moments.total(moments.start, transfers.moved).take(moment)
    gap = np.where(is_first, 0, np.diff(clock, prepend=0))

    # Rivals start within half of the transfer's time, before or after it.
    begins, half = moments.times.take(moments.start), (moments.cycles - 1) // 2
    earliest = moments.times.searchsorted(begins - half).take(transfer) + key - moment
    latest = moments.times.searchsorted(begins + half, "right").take(transfer) + key - moment
    leader = key.searchsorted(earliest)
    rivals = np.where(writes, 0.0, key.searchsorted(latest) - leader - 1)
    return _Touches(transfer, size, state, is_first, dirties, gap, rivals, leader)


def _misses(
    touches: _Touches, writes: Mask, moments: _Moments, capacity: int, parameters: Parameters
) -> Floats:
    """For a read, the chance that it comes from HBM. For a write, that it costs a write to HBM."""

    def gone(distance: Floats, begins: float = parameters.l2_kept, ends: float = 1) -> Floats:
        """The chance that data has left L2 after so many other bytes. It rises between two shares of L2."""
        chance: Floats = np.interp(distance, (capacity * begins, capacity * ends), (0, 1))
        return chance

    state, writes, moment = touches.state, writes.take(touches.transfer), moments.start.take(touches.transfer)
    new = touches.bytes * (touches.is_first & (state != BYPASS))
    is_warm = state == WARM
    # Warm tensors are in L2 from the start, and the others fill it as they are touched.
    filled = (new @ is_warm + moments.total(moment, new * ~is_warm)).take(moment)
    evicted = gone(filled)
    # The larger a network's activations, the fewer of them are left from the kernels before.
    stale = min(new @ ((state == IN_MODEL) & ~writes) / (capacity * parameters.in_model_kept), 1)
    lost = (state == IN_MODEL) * stale
    absent = np.maximum(evicted, np.where(state == COLD, 1, lost))
    flushed = np.where(
        is_warm, evicted, np.maximum(gone(filled, parameters.l2_dirty, parameters.l2_flushed), lost)
    )
    miss = np.where(writes, touches.dirties * flushed, touches.is_first * absent)
    if not touches.is_first.all() and new.sum() > capacity * parameters.l2_kept:
        distance = np.minimum(_distances(touches), new.sum())
        miss = np.maximum(miss, ~touches.is_first * gone(distance))
    return np.where(state == BYPASS, 1, miss)


def _distances(touches: _Touches) -> Floats:
    """The distinct bytes within each gap: those moved in it whose own last touch was before it.

    This is the estimate of StatStack (Eklov and Hagersten, 2010).
    """
    # On a scale of powers of two, with eight steps to each.
    step = (np.log2(touches.gap + 1) * 8).astype(np.int64)
    passing = ~touches.is_first | (touches.state == BYPASS)
    shorter = np.bincount(step, touches.bytes * passing).cumsum() / touches.bytes.sum()
    edges = 2 ** (np.arange(len(shorter) + 1) / 8) - 1
    distinct = np.append(0, (np.diff(edges) * (1 - shorter)).cumsum())
    between: Floats = np.interp(touches.gap, edges, distinct)
    return between
