"""HBM and L2 are shared by the transfers that are under way at the time."""

import numpy as np

from msot_jupyter.ir.columns import Index, run_starts
from msot_jupyter.simulate.timing.device.reuse import Floats

_ROUNDING = 0.002  # an overload that comes only of times being whole cycles


class Overlaps:
    """Cuts time at each start and end of a transfer."""

    def __init__(self, start: Index, end: Index) -> None:
        edges = np.concatenate([start, end])
        order = edges.argsort(kind="stable")  # quick, since each pipe's are in order already
        edges = edges.take(order)
        distinct = run_starts(edges)
        at = np.empty(len(edges), np.int64)
        at[order] = distinct.cumsum() - 1
        self.times = edges[distinct]
        self._first, self._last = at[: len(start)], at[len(start) :]
        self._lengths, self._spans = np.maximum(end - start, 1), np.diff(self.times)

    def load(self, work: Floats) -> Floats:
        """The work done in each span between two times, if each transfer does its own evenly."""
        rate, count = work / self._lengths, len(self.times)
        change = np.bincount(self._first, rate, count) - np.bincount(self._last, rate, count)
        load: Floats = change.cumsum()[:-1] * self._spans
        return load

    def met(self, work: Floats) -> Floats:
        """For each transfer, the work that all do while it is under way."""
        done = _running(self.load(work))
        return done.take(self._last) - done.take(self._first)

    def spreading(self, works: list[Floats], buffered: Floats, window: int) -> Floats:
        """How much later each time must be, so that no path does more than a cycle of work a cycle.

        `works` must fit in each span. `buffered` need only fit in each window, since queues absorb bursts.
        """
        delays = _running(np.maximum.reduce([self._spans, *map(self.load, works)]) - self._spans)
        # Windows end at times where something starts or ends.
        marks = np.flatnonzero(run_starts(self.times // window))
        marks = np.append(marks[marks < len(self.times) - 1], len(self.times) - 1)
        stretched = self.times + delays
        excess = np.diff(_running(self.load(buffered)).take(marks)) - np.diff(stretched.take(marks))
        return delays + np.interp(stretched, stretched.take(marks), _running(np.maximum(excess, 0)))

    def levelling(self, works: list[Floats]) -> Floats:
        """The same for the rates that views show: each transfer's bytes over its whole time.

        Stretching a span speeds its transfers up in it, by that measure. So this stretches all their time.
        """
        factor = np.ones(len(self._spans))
        for work in works:
            overload = self.load(work) / self._spans
            if overload.max() > 1 + _ROUNDING:
                used = work > 0
                np.maximum(factor, _widened(overload, self._first[used], self._last[used]), out=factor)
        return _running((factor - 1) * self._spans)


def _widened(values: Floats, first: Index, stop: Index) -> Floats:
    """At each place, the greatest value in any of the ranges that cover it."""
    # Two runs of 2^level places cover each range. tables[level] has the greatest of each such run.
    levels = np.log2(np.maximum(stop - first, 1)).astype(np.int64)
    tables = [values]
    for level in range(levels.max()):
        tables.append(np.maximum(tables[-1][: -(1 << level)], tables[-1][1 << level :]))
    widened = np.zeros(len(values))
    for level, table in reversed(list(enumerate(tables))):
        length, own = 1 << level, (levels == level) & (stop > first)
        widened[length:] = np.maximum(widened[length:], widened[:-length])
        left, right = first[own], stop[own] - length
        greatest = np.maximum(table.take(left), table.take(right))
        np.maximum.at(widened, left, greatest)
        np.maximum.at(widened, right, greatest)
    return widened


def _running(values: Floats) -> Floats:
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:])
    return totals
