"""The distinct times at which transfers start or end, and sums and means over them."""

import numpy as np

from msot_jupyter.ir.columns import Floats, Index, Mask, run_starts

_DIGITS = 6  # of a mean; the rest is the noise of running sums


class Moments:
    """`start` and `end` are each transfer's, as indices into `times`."""

    def __init__(self, start: Index, cycles: Index) -> None:
        edges = np.concatenate([start, start + cycles])
        order = edges.argsort(kind="stable")  # quick, since each pipe's are in order already
        edges = edges.take(order)
        distinct = run_starts(edges)
        at = np.empty(len(edges), np.int64)
        at[order] = distinct.cumsum() - 1
        self.times, self.start, self.end = edges[distinct], at[: len(start)], at[len(start) :]
        self.cycles = cycles

    def total(self, moment: Index, amounts: Floats) -> Floats:
        """For each moment, the sum of the amounts up to and including it."""
        return np.bincount(moment, amounts, len(self.times)).cumsum()

    def mean(self, values: Floats, moved: Floats, writes: Mask) -> Floats:
        """Each transfer's value, averaged with those under way in the same direction. Totals stay the same.

        Which of several cores happens to ask first is chance, and all of them wait for the answer.
        """
        means = values.copy()
        for side in () if are_equal(values) else (np.flatnonzero(writes), np.flatnonzero(~writes)):
            own = values.take(side)
            if len(own) and not are_equal(own):
                start, end, cycles = (column.take(side) for column in (self.start, self.end, self.cycles))
                rate = moved.take(side) / cycles
                part, whole = (self.total(start, one) - self.total(end, one) for one in (rate * own, rate))
                now = part / np.maximum(whole, rate.min() / 2)  # where none is under way, it is not used
                area = np.append(0, (now[:-1] * np.diff(self.times)).cumsum())
                means[side] = (area.take(end) - area.take(start)) / cycles
        return np.maximum(means, 0).round(_DIGITS)


def are_equal(values: Floats) -> bool:
    return bool(values.min() == values.max())
