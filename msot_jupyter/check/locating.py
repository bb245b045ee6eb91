"""Where a finding lies among the events of a run, which may be a part or cut short by a deadlock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msot_jupyter.check.finding import Finding
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Ints

_LEAST_MARGIN = 50  # cycles, so that a flag of one cycle has some surroundings


class Spot(NamedTuple):
    row: int  # the event at fault
    rows: Ints  # with the one that it clashes with or, if there is none, with its repeats
    window_us: tuple[float, float]


def locate(run: Run, found: Finding) -> Spot | None:
    """None if nothing that it concerns has run."""
    events, repeats = run.trace.events, event_rows(run, found.rows)
    if events is None or not len(repeats):
        return None
    shown = [int(at) for row in found.example for at in event_rows(run, [row])] or [int(repeats[0])]
    start, end = events.start[shown].min(), events.end[shown].max()
    margin = max((end - start) / len(shown), _LEAST_MARGIN)
    window = np.clip([start - margin, end + margin], 0, run.trace.duration) / run.trace.ticks_per_us
    return Spot(shown[0], np.array(shown) if len(shown) > 1 else repeats, (window[0], window[1]))


def event_rows(run: Run, rows: Ints | Sequence[int]) -> Ints:
    """The run's events that are those rows of the Program."""
    own = _program_rows(run)
    return np.unique(rows) if own is None else np.flatnonzero(np.isin(own, rows))


def _program_rows(run: Run) -> Ints | None:
    """The row of each event, where they differ."""
    ran = run.whole.simulation.ran if run.whole.simulation else None
    rows = run.part.rows if run.part else None
    return ran if rows is None else rows if ran is None else ran[rows]
