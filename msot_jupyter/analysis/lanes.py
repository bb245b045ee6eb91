"""A trace laid out for drawing: cores hold lanes, lanes hold tracks, and a track's slices never overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.analysis.causes import launch_end, pipe_free_at
from msot_jupyter.analysis.line_figures import is_from_line
from msot_jupyter.ir.columns import run_starts
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Events, Ints, Kind, Role, Trace

RANGE_UNIT = "USEMASK"
# Files keep times as float32, so slices that touch may seem to overlap. This is a fifth of a cycle.
_OVERLAP_TOLERANCE_US = 1e-4


class Lane(NamedTuple):
    core: int
    unit: str
    first_track: int
    stop_track: int


@dataclass(frozen=True, eq=False)
class Layout:
    """A slice is an event or a range. Slices are in order of lane, then track, then time."""

    trace: Trace
    events: Events  # the trace's events, then one row for each of its ranges
    lanes: Sequence[Lane]
    tracks: Ints  # the first slice of each track, then the number of slices
    row: Ints  # of `events`
    start: NDArray[Any]  # as drawn: a wait covers its stall
    end: NDArray[Any]

    def __len__(self) -> int:
        return len(self.row)

    @property
    def instructions(self) -> int:
        """Rows below this are the trace's events."""
        return len(self) - len(self.trace.ranges)

    @cached_property
    def kind(self) -> Ints:
        return self.events.kind.take(self.row)

    @cached_property
    def slice_of_row(self) -> Ints:
        """The inverse of `row`, which also takes -1 to -1."""
        inverse = np.full(len(self) + 1, -1, np.int32)
        inverse[self.row] = np.arange(len(self), dtype=np.int32)
        return inverse

    @cached_property
    def lane_bounds(self) -> Ints:
        """The first slice of each lane, then the number of slices."""
        return self.tracks[[*(lane.first_track for lane in self.lanes), -1]]

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The ticks to show: from the launch, unless the trace keeps a clock that started long before."""
        duration = float(self.trace.duration)
        first, last = (float(self.start.min()), float(self.end.max())) if len(self) else (0, 0)
        begin = first if first > duration else min(first, 0.0)
        end = max(last, begin + duration)
        return begin, end if end > begin else begin + 1

    def rows_in(self, start: float, end: float, lanes: Sequence[int]) -> Ints:
        """The events on some lanes that are drawn between two ticks, in issue order."""
        chosen = np.zeros(len(self.lanes), bool)
        chosen[list(lanes)] = True
        overlaps = (self.start < end) & (self.end > start)
        inside = (self.start >= start) & (self.end <= end)  # for slices of no length
        rows = self.row[np.repeat(chosen, np.diff(self.lane_bounds)) & (overlaps | inside)]
        return np.sort(rows[rows < self.instructions])

    def shown(self, rows: Ints, lanes: Sequence[int], *, flags: bool) -> Ints:
        """Without the events that lie on `lanes` and, with `flags`, without sets and waits."""
        lane = np.searchsorted(self.lane_bounds, self.slice_of_row[rows], "right") - 1
        is_flag = np.isin(self.events.role[rows], (Role.SET, Role.WAIT))
        return rows[~(np.isin(lane, lanes) | (is_flag & flags))]

    def rows_from_line(self, file: int, line: int) -> Ints:
        """The events that a source line issued, itself or through the functions that it calls."""
        site = self.events.site
        return (
            self.row[:0]
            if site is None
            else np.flatnonzero(is_from_line(self.trace.sources, site, (file, line)))
        )


def lay_out(run: Run) -> Layout:
    trace, events = run.trace, _with_ranges(run.trace)
    units = events.units
    # Numpy sorts 16-bit keys in linear time.
    key: Any = np.uint16 if len(trace.cores) * len(units) < 1 << 16 else np.int64
    lane: Ints = events.core.astype(key) * key(len(units)) + events.unit.astype(key)
    row = np.argsort(lane, kind="stable")
    lane, start, end = lane.take(row), events.start.take(row), events.end.take(row)
    new_lane = run_starts(lane)
    depth = None

    latest_start = end - _OVERLAP_TOLERANCE_US * trace.ticks_per_us if end.dtype.kind == "f" else end
    clashes = (start[1:] < latest_start[:-1]) & ~new_lane[1:]
    if clashes.any():
        order, depth = _stack_lanes(np.flatnonzero(new_lane), np.flatnonzero(clashes), start, latest_start)
        row, start, end = row.take(order), start.take(order), end.take(order)
    new_track = new_lane if depth is None else new_lane | run_starts(depth)
    tracks = np.append(np.flatnonzero(new_track), len(row))

    if trace.timing in ("device", "mskpp") and any(kind.role == Role.WAIT for kind in events.kinds):
        waits = np.flatnonzero(events.role.take(row) == Role.WAIT)
        # In a part, the slice before a wait need not be the one that its pipe ran last.
        before = np.where(new_track[waits], launch_end(run), end[waits - 1])
        start[waits] = np.minimum(start[waits], pipe_free_at(run)[row[waits]] if run.part else before)

    firsts = np.flatnonzero(new_lane)
    bounds = [*np.searchsorted(tracks, firsts).tolist(), len(tracks) - 1]
    lanes = [
        Lane(number // len(units), units[number % len(units)], bounds[at], bounds[at + 1])
        for at, number in enumerate(lane[firsts].tolist())
    ]
    return Layout(trace, events, lanes, tracks, row, start, end)


def _with_ranges(trace: Trace) -> Events:
    none = np.zeros(0, np.int32)
    events = trace.events or Events((), none, none, none, none)
    if not trace.ranges:
        return events
    numbers: dict[tuple[str, str], int] = {}
    kind = [numbers.setdefault(marked[:2], len(events.kinds) + len(numbers)) for marked in trace.ranges]
    core, start, end = (np.array(column) for column in list(zip(*trace.ranges, strict=True))[2:5])
    return Events(
        [*events.kinds, *(Kind(name, RANGE_UNIT, detail=domain) for name, domain in numbers)],
        np.append(events.kind, np.array(kind, np.int32)),
        np.append(events.core, core.astype(np.int32)),
        np.append(events.start, start),
        np.append(events.end, end),
        site=events.site,
    )


def _stack_lanes(firsts: Ints, clashes: Ints, start: NDArray[Any], end: NDArray[Any]) -> tuple[Ints, Ints]:
    """A new order for the slices, and the depth of each in that order. Only lanes with a clash change."""
    order, depth = np.arange(len(start)), np.zeros(len(start), np.int32)
    bounds = np.append(firsts, len(start))
    for lane in np.unique(np.searchsorted(firsts, clashes, "right") - 1):
        part = slice(bounds[lane], bounds[lane + 1])
        by_time = np.lexsort((-end[part], start[part]))  # an outer range goes above those inside it
        depths = _stack(start[part][by_time], end[part][by_time])
        by_depth = np.argsort(depths, kind="stable")
        order[part], depth[part] = order[part][by_time[by_depth]], depths[by_depth]
    return order, depth


def _stack(start: NDArray[Any], end: NDArray[Any]) -> Ints:
    """The highest free track for each slice, given in order of start."""
    depths = np.zeros(len(start), np.int32)
    overlaps_earlier = start[1:] < np.maximum.accumulate(end)[:-1]
    crowded = np.flatnonzero(np.append(overlaps_earlier, False) | np.append(False, overlaps_earlier))
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    found = []
    for begins, ends in zip(start[crowded].tolist(), end[crowded].tolist(), strict=True):
        while busy and busy[0][0] <= begins:
            heappush(free, heappop(busy)[1])
        track = heappop(free) if free else len(busy)
        heappush(busy, (ends, track))
        found.append(track)
    depths[crowded] = found
    return depths
