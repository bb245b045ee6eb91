"""HBM and L2 are shared by the transfers that are under way at the time."""

import numpy as np

from msot_jupyter.simulate.columns import Index, run_starts
from msot_jupyter.simulate.device.reuse import Floats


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

    def delays(self, peak_works: list[Floats], sustained_work: Floats, window: int) -> Floats:
        """How much later each time must be, so that no path does more than one cycle of work a cycle.

        Peaks hold at every moment. A sustained rate holds over each window, since queues absorb bursts.
        """
        needed = np.maximum.reduce([self._spans, *map(self.load, peak_works)])
        delays = _running(needed - self._spans)
        # Windows end at times where something starts or ends.
        marks = np.flatnonzero(run_starts(self.times // window))
        marks = np.append(marks[marks < len(self.times) - 1], len(self.times) - 1)
        stretched = self.times + delays
        excess = np.diff(_running(self.load(sustained_work)).take(marks)) - np.diff(stretched.take(marks))
        return delays + np.interp(stretched, stretched.take(marks), _running(np.maximum(excess, 0)))


def _running(values: Floats) -> Floats:
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:])
    return totals
