"""Finds, for many accesses at once, the nearest other access that touches the same memory.

Accesses are sorted by buffer, then in issue order. `first` gives for each the position of its buffer's first.
"""

import numpy as np

from msot_jupyter.ir.columns import (
    NO_ROWS,
    Index,
    Mask,
    first_of_run,
    run_lengths,
    run_starts,
    sorted_order,
)
from msot_jupyter.ir.regions import Regions


def latest_overlap(regions: Regions, first: Index, asks: Mask, candidates: Mask) -> tuple[Index, Index]:
    """Those of `asks` that some earlier candidate in their buffer overlaps, and the latest such candidate."""
    held = np.flatnonzero(candidates)
    if not len(held):
        return NO_ROWS, NO_ROWS
    latest = np.concatenate([[-1], held])
    latest = latest.repeat(run_lengths(latest, len(first) - 1))
    asking = np.flatnonzero(asks & (latest >= first))
    found = latest.take(asking)
    # Nearly always the answer is the candidate just before.
    hit = regions.take(asking).overlaps(regions.take(found))
    if hit.all():
        return asking, found
    found[~hit] = _search(regions, first, asking[~hit], held)
    return asking[found >= 0], found[found >= 0]


def next_overlap(regions: Regions, first: Index, asks: Mask, candidates: Mask) -> tuple[Index, Index]:
    """As `latest_overlap`, looking forward."""
    last = len(first) - 1
    backward = regions.take(np.arange(last, -1, -1))
    asking, found = latest_overlap(
        backward, first_of_run(run_starts(first[::-1])), asks[::-1], candidates[::-1]
    )
    return last - asking[::-1], last - found[::-1]


def clusters(regions: Regions, group: Index) -> Index:
    """Split groups into clusters that cannot overlap one another, so that disjoint tiles come apart."""
    for dimension, (low, high) in enumerate(zip(regions.low, regions.high, strict=True)):
        if dimension == 1 and regions.frame is not None:
            continue  # the tensor's first axis adds nothing to its position in bits
        order = np.lexsort((low, group))
        starts = run_starts(group[order])
        run = starts.cumsum()
        # Ranks, not positions, so that adding the run's number cannot overflow.
        ranks = np.unique(np.concatenate([low[order], high[order]]), return_inverse=True)[1].reshape(2, -1)
        ranks += run * ranks.size
        apart = np.append(False, ranks[0, 1:] > np.maximum.accumulate(ranks[1])[:-1])
        if dimension and regions.frame is not None:
            frame = regions.frame[order]
            apart &= ~np.isin(run, run[(frame < 0) | (frame != frame[first_of_run(starts)])])
        group = np.empty_like(group)
        group[order] = (starts | apart).cumsum()
    return group


def _search(regions: Regions, first: Index, asking: Index, held: Index) -> Index:
    """Walk back through the candidates of each cluster, skipping blocks of them whose bounding box misses."""
    is_asked = np.zeros(len(first), bool)
    is_asked[first[asking]] = True
    held = held[is_asked[first[held]]]
    both = np.concatenate([held, asking])
    cluster = clusters(regions.take(both), first[both])
    order = sorted_order(cluster[: len(held)])
    held, held_cluster, cluster = held[order], cluster[order], cluster[len(held) :]
    floor = held_cluster.searchsorted(cluster)
    stop = (held_cluster * len(first) + held).searchsorted(cluster * len(first) + asking)

    leaves = regions.take(held)
    levels = [leaves]
    while len(levels[-1]) > 1:
        levels.append(levels[-1].bounds_of_pairs())
    level_start = np.cumsum([0, *map(len, levels)])
    boxes = Regions(
        np.hstack([level.low for level in levels]),
        np.hstack([level.high for level in levels]),
        None
        if leaves.frame is None
        else np.hstack([level.frame for level in levels if level.frame is not None]),
    )

    found = np.full(len(asking), -1)
    active = np.flatnonzero(stop > floor)
    stop, level = stop[active], np.zeros(len(active), np.int64)
    while len(active):
        # The block is the 2^level candidates that end at `stop`, which is a multiple of that.
        wanted = regions.take(asking[active])
        hit = wanted.overlaps(boxes.take(level_start[level] + (stop >> level) - 1))
        done = np.flatnonzero(hit & (level == 0))
        hit[done] = wanted.take(done).overlaps(leaves.take(stop[done] - 1))
        done = done[hit[done]]
        found[active[done]] = held[stop[done] - 1]
        stop = np.where(hit, stop, stop - (1 << level))
        level = np.where(hit, level - 1, level + ((stop >> level) & 1 == 0))
        going = (level >= 0) & (stop > floor[active])
        active, stop, level = active[going], stop[going], level[going]
    return found
