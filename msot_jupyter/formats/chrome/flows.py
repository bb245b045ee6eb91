"""Which slices a trace's arrows join. Each function gives [n, 2] rows: source, target."""

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.formats.chrome.slices import Slices
from msot_jupyter.formats.numbering import Numbering
from msot_jupyter.trace import Ints, Role

_TOLERANCE_US = 1e-5  # a writer rounds an arrow's time and its slice's separately
_MAX_NESTED = 64  # how far back to look for the slice around an arrow's end


def pair_flags(rows: Ints, key: Ints, role: Ints, end: NDArray[np.float64]) -> Ints:
    """Pairs the flags in `rows`: for each key, the k-th set to end with the k-th wait."""
    order = np.lexsort((end[rows], key))
    rows, key = rows[order], key[order].astype(np.int64)
    sides = []
    for side in (role[rows] == Role.SET, role[rows] == Role.WAIT):
        turn = np.arange(side.sum()) - np.searchsorted(key[side], key[side])
        sides.append((rows[side], key[side] << 32 | turn))
    (sets, set_turns), (waits, wait_turns) = sides
    _, from_set, to_wait = np.intersect1d(set_turns, wait_turns, assume_unique=True, return_indices=True)
    return np.stack([sets[from_set], waits[to_wait]], axis=1)


def bind_by_time(slices: Slices) -> Ints:
    """Joins the slices that lie under each flow's successive events."""
    flow, flow_lane, time, starts, binds_next = slices.flow_ends.T
    lanes = Numbering[tuple[str, str]]()
    lane = lanes.column((str(pid), str(tid)) for pid, tid, _ in slices.labels).take(slices.label)
    end_lane = lanes.column((str(pid), str(tid)) for pid, tid in slices.flow_lanes).take(
        flow_lane.astype(int)
    )

    # Complex numbers sort by real part first, so one search finds a time within a lane.
    order = np.lexsort((-slices.end, slices.start, lane))
    places = (lane + 1j * slices.start)[order]
    following = np.searchsorted(places, end_lane + 1j * (time - _TOLERANCE_US))
    at = np.where(binds_next, following, np.searchsorted(places, end_lane + 1j * (time + _TOLERANCE_US)) - 1)
    bound = np.full(len(flow), -1)
    pending = np.arange(len(flow))
    for _ in range(_MAX_NESTED):
        pending = pending[(at[pending] >= 0) & (at[pending] < len(order))]
        pending = pending[lane[order[at[pending]]] == end_lane[pending]]
        rows = order[at[pending]]
        around = slices.end[rows] >= time[pending] - _TOLERANCE_US
        bound[pending[around]] = rows[around]
        pending = pending[~around]
        at[pending] -= 1

    steps = np.lexsort((-starts, time, flow))
    pairs = np.stack([bound[steps[:-1]], bound[steps[1:]]], axis=1)
    continues = (np.diff(flow[steps]) == 0) & (starts[steps[1:]] == 0)
    return pairs[continues & (pairs >= 0).all(axis=1)]  # type: ignore[no-any-return]
