"""A range spans, on each core, the simulated time of the instructions issued inside it."""

import numpy as np

from msot_jupyter.ir.columns import Index, rows_at
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.trace import Range


def time_ranges(graph: Graph, start: Index, end: Index) -> list[Range]:
    """In the order of their starts, then by core."""
    program = graph.program
    ranges = program.ranges
    if not len(ranges.first):
        return []
    core_number = {name: at for at, name in enumerate(program.cores)}
    home = np.array([core_number.get(name, 0) for name in ranges.core])
    is_empty = ranges.first == ranges.stop
    found = [np.empty((4, 0), np.int64)]
    for core, own in enumerate(graph.core_rows):
        starts, ends = start[own], end[own]
        rows = rows_at(own, np.arange(len(starts)))
        near = np.flatnonzero((ranges.first <= rows[-1]) & (ranges.stop > rows[0]))
        bounds = rows.searchsorted(np.column_stack([ranges.first[near], ranges.stop[near]]))
        near, bounds = near[bounds[:, 0] < bounds[:, 1]], bounds[bounds[:, 0] < bounds[:, 1]].ravel()
        if len(near):
            first, last = (
                np.minimum.reduceat(np.append(starts, 0), bounds),
                np.maximum.reduceat(np.append(ends, 0), bounds),
            )
            found.append(np.array([near, np.full(len(near), core), first[::2], last[::2]]))
        # A mark, or a range with nothing in it, is the moment when all that came before it has ended.
        marks = np.flatnonzero(is_empty & (home == core))
        moment = np.maximum.accumulate(np.append(starts.min(), ends))[rows.searchsorted(ranges.first[marks])]
        found.append(np.array([marks, np.full(len(marks), core), moment, moment]))
    table = np.hstack(found)
    at, core_of, begins, finishes = table[:, np.argsort(table[0], kind="stable")]
    columns = ranges.label[at], core_of, begins, finishes, ranges.first[at], ranges.stop[at]
    return [
        Range(*ranges.labels[label], *rest)
        for label, *rest in zip(*[column.tolist() for column in columns], strict=True)
    ]
