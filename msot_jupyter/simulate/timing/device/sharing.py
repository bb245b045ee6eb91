"""HBM and L2 are shared by the transfers that are under way.

While those together ask for more than either has, all of them slow down by the same factor, since they pass
through the same queues. The factor changes whenever one starts or ends. So that such a change costs no work
for each transfer, their progress is kept on one clock, which runs slow by that factor.
"""

from heapq import heappop, heappush
from math import ceil, inf
from typing import Any

import numpy as np

from msot_jupyter.ir.columns import Floats, Index, run_starts, sorted_order
from msot_jupyter.simulate.timing.device.streams import Streams

# The whole of a bandwidth. Demands are whole numbers, so that their sums do not drift.
FULL = 1 << 20
ROUNDING = 1e-4  # of a cycle
# The steps of a lane are its start, its waits and its transfers. A wait is given as the step that it needs.
_HEAD, _TRANSFER = -1, -2


def demand(work: Floats, cycles: Index) -> Index:
    """The share of a bandwidth that a transfer asks for, if it needs the whole of it for `work` cycles."""
    return np.ceil(work / cycles * FULL).astype(np.int64)


def shared_cycles(streams: Streams, cycles: Index, lag: Index, item: Index, hbm: Index, l2: Index) -> Index:
    """The cycles of each item once bandwidth is shared, from those on a chip with no contention.

    `item` lists the transfers lane by lane, and `hbm` and `l2` are their demands with all their twins.
    """
    easing = np.array([_easing(streams.lane.take(item), one) for one in (hbm, l2)])
    if not may_contend(*easing.sum(axis=1).tolist()):
        return cycles

    # As in Plan, an item starts at the sum of the cycles before it on its lane, plus the lane's delay so far.
    position = np.empty(len(cycles), np.int64)
    position[streams.by_lane] = np.arange(len(cycles))
    ends = cycles.take(streams.by_lane).cumsum().take(position)
    due = ends - cycles - lag
    heads, (before, after) = streams.by_lane[streams.heads], streams.waits
    keys = np.concatenate(
        [position.take(heads) * 3, position.take(after) * 3 + 1, position.take(item) * 3 + 2]
    )
    order = sorted_order(keys)
    last_step = np.bincount(keys // 3, minlength=len(cycles)).cumsum() - 1
    needs = [
        np.full(len(heads), _HEAD),
        last_step.take(position.take(before)),
        _TRANSFER - np.arange(len(item)),
    ]
    offsets = [-due.take(heads), ends.take(before) - due.take(after), (ends - cycles).take(item)]
    steps = np.append(np.concatenate(needs).take(order), _HEAD), np.concatenate(offsets).take(order)
    slowed = _run(*steps, np.array([cycles.take(item), hbm, l2, *easing]))
    cycles = cycles.copy()
    cycles[item.take(list(slowed))] = list(slowed.values())
    return cycles


def may_contend(most_hbm: int, most_l2: int) -> bool:
    """Once the most that the lanes can still ask for fits, no transfer is slowed again."""
    return most_hbm > FULL or most_l2 > FULL


def _easing(lane: Index, demands: Index) -> Index:
    """For each transfer, how far the greatest demand still to come on its lane falls when it ends."""
    first = run_starts(lane)
    floor = first.cumsum() * (demands.max() + 1)
    greatest: Index = np.maximum.accumulate((demands - floor)[::-1])[::-1] + floor
    return greatest - np.where(np.roll(first, -1), 0, np.roll(greatest, -1))


def _run(needs_column: Index, offsets_column: Index, transfers: Index) -> dict[int, int]:
    """Follows the lanes through time, and gives the cycles of each transfer that was slowed."""
    needs, offsets = needs_column.data, offsets_column.data
    alone, hbm_of, l2_of, hbm_easing, l2_easing = (column.data for column in transfers)
    most_hbm, most_l2 = transfers[3:].sum(axis=1).tolist()
    delays: list[Any] = [None] * len(needs)  # of each step, once it is known
    blocked: dict[int, list[int]] = {}  # the steps that wait for each step
    starting: list[tuple[Any, int]] = [(inf, 0)]  # by time
    running: list[tuple[float, int, Any]] = [(inf, 0, 0)]  # by the progress at which they end
    slowed = {}
    now = progress = 0.0
    factor, hbm, l2 = 1.0, 0, 0
    ready = []
    for head in np.flatnonzero(needs_column[:-1] == _HEAD).tolist():
        delays[head] = offsets[head]
        ready.append(head + 1)

    contends = True
    while contends or len(running) > 1:
        while ready:  # each lane goes on until it reaches a transfer, or a wait that cannot be met yet
            step = ready.pop()
            delay = delays[step - 1]
            while (need := needs[step]) >= 0:
                imposed = delays[need]
                if imposed is None:
                    blocked.setdefault(need, []).append(step)
                    break
                imposed += offsets[step]
                delays[step] = delay = imposed if imposed > delay else delay
                if step in blocked:
                    ready += blocked.pop(step)
                step += 1
            else:
                if need != _HEAD and contends:
                    heappush(starting, (delay + offsets[step], step))

        end = now + (running[0][0] - progress) * factor
        if starting[0][0] < end:
            start, step = heappop(starting)
            progress += (start - now) / factor
            now, at = start, _TRANSFER - needs[step]
            heappush(running, (progress + alone[at], step, start))
            hbm += hbm_of[at]
            l2 += l2_of[at]
        else:
            progress, step, start = heappop(running)
            now, at = end, _TRANSFER - needs[step]
            taken = ceil(end - ROUNDING) - start
            if taken > alone[at]:
                slowed[at] = taken
            delays[step] = start + taken - alone[at] - offsets[step]
            ready = blocked.pop(step, ready)
            ready.append(step + 1)
            hbm -= hbm_of[at]
            l2 -= l2_of[at]
            if hbm_easing[at] or l2_easing[at]:
                most_hbm, most_l2 = most_hbm - hbm_easing[at], most_l2 - l2_easing[at]
                contends = may_contend(most_hbm, most_l2)
        most = hbm if hbm > l2 else l2
        factor = most / FULL if most > FULL else 1.0
    return slowed
