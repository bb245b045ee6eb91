"""Cores that run the same instructions are timed once."""

import numpy as np

from msot_jupyter.ir.columns import Index, Mask, Rows, Twins, run_starts
from msot_jupyter.ir.program import Program
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.schedule import Plan


def _alike_signatures(program: Program) -> Index:
    """For each signature, the first that costs the same: flags that differ only in their cores are alike."""
    first: dict[object, int] = {}
    return np.array(
        [
            first.setdefault((signature.role, signature.unit), at) if signature.role else at
            for at, signature in enumerate(program.signatures)
        ]
    )


class Streams:
    """A Program's rows, with each set of twin teams as one. An *item* stands for one row of each twin."""

    def __init__(self, graph: Graph) -> None:
        program = graph.program
        twins: Twins[list[Rows]] = Twins()
        self._plans: list[tuple[Plan, slice]] = []
        self.twins: list[tuple[list[Rows], slice]] = []  # the rows of each twin, and their items
        self.item = np.empty(len(program), np.int64)  # of each row
        signatures, lanes = [], []
        count = 0
        alike_signature = _alike_signatures(program)
        for rows, plan in graph.teams:
            signature = alike_signature.take(program.signature[rows])
            alike = twins.get(list, signature, tag=plan)
            if not alike:
                items = slice(count, count + len(signature))
                count = items.stop
                self._plans.append((plan, items))
                self.twins.append((alike, items))
                signatures.append(signature)
                lanes.append(program.core[rows].astype(np.int32) << 4 | graph.unit[rows])
            alike.append(rows)
        self.weight = np.empty(count)  # how many rows each item stands for
        for alike, items in self.twins:
            self.weight[items] = len(alike)
            numbers = np.arange(items.start, items.stop)
            for rows in alike:
                self.item[rows] = numbers
        self.signature: Index = np.concatenate(signatures)
        lane = np.concatenate(lanes)
        self.by_lane = np.argsort(lane.astype(np.uint16), kind="stable")
        self.heads = run_starts(lane.take(self.by_lane))  # in the order of `by_lane`
        self.lane = lane

    def starts(self, cost: Index, lag: Index | None = None) -> Index:
        return np.concatenate(
            [plan.starts(cost[items], None if lag is None else lag[items]) for plan, items in self._plans]
        )

    def lanes_of(self, items: Index) -> float:
        """How many pipes, of all the cores, run these items."""
        lanes = np.zeros(self.lane.max() + 1)
        lanes[self.lane.take(items)] = self.weight.take(items)
        return float(lanes.sum())

    def idle_before(self, start: Index, cost: Index) -> Index:
        """For each item, the time since the one before it on its lane ended."""
        free = np.roll((start + cost).take(self.by_lane), 1)
        free[self.heads] = 0
        idle = start.copy()
        idle[self.by_lane] -= free
        return idle

    def next_on_lane(self, wanted: Mask) -> Index:
        """For each item, the first wanted one from it onwards on its lane, or itself if there is none."""
        count = len(wanted)
        at = np.where(wanted.take(self.by_lane), np.arange(count), count - 1)
        found = np.empty(count, np.int64)
        found[self.by_lane] = self.by_lane.take(np.minimum.accumulate(at[::-1])[::-1])
        return np.where((self.lane.take(found) == self.lane) & wanted.take(found), found, np.arange(count))
