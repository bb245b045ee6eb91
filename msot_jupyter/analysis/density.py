"""How busy each lane is over time, in equal bins, for drawing a zoomed-out timeline."""

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.analysis.lanes import RANGE_UNIT, Layout
from msot_jupyter.trace import Role

_BINS = 512
_MAX_TRACKS = 32  # of a lane. Deeper tracks add nothing, since these are all busy by then
_MAX_FIGURES = 1 << 22  # a trace with thousands of lanes gets fewer bins

Shares = NDArray[np.float64]


def lane_density(layout: Layout) -> Shares:
    """[lane, bin]: the share of the bin in which the lane works. The number of bins is a power of two."""
    bins = _BINS
    while bins > 1 and bins * len(layout.lanes) > _MAX_FIGURES:
        bins //= 2
    edges = np.linspace(*layout.extent, bins + 1)
    works = np.array([kind.role == Role.WORK for kind in layout.events.kinds], bool).take(layout.kind)
    busy = np.zeros((len(layout.lanes), bins))
    for at, lane in enumerate(layout.lanes):
        for track in range(lane.first_track, lane.stop_track)[:_MAX_TRACKS]:
            part = slice(layout.tracks[track], layout.tracks[track + 1])
            start, end = layout.start[part], layout.end[part]
            length = (end - start) * works[part]
            last = np.maximum(np.searchsorted(start, edges) - 1, 0)  # to start before each edge
            busy[at] += np.diff(np.cumsum(length)[last] - np.clip(end[last] - edges, 0, length[last]))
    busy /= edges[1] - edges[0]
    return busy.clip(0, 1)


def unit_density(layout: Layout, lanes: Shares) -> dict[str, Shares]:
    """For each unit that works, the mean density of its lanes."""
    members: dict[str, list[int]] = {unit: [] for unit in layout.events.units if unit != RANGE_UNIT}
    for at, lane in enumerate(layout.lanes):
        members.get(lane.unit, []).append(at)
    return {unit: lanes[rows].mean(axis=0) for unit, rows in members.items() if lanes[rows].any()}


def coarsen(density: Shares, figures: int) -> Shares:
    """Halves the bins until there are at most so many figures in all, or one bin."""
    while density.size > figures and density.shape[1] > 1:
        density = (density[:, ::2] + density[:, 1::2]) / 2
    return density
