"""A run as DataFrames: its events, its pipes and its ranges."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from msot_jupyter.analysis.workload import CorePipe, core_pipes
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Events, Ints

_NONE = np.zeros(0, np.int64)
_NO_EVENTS = Events((), _NONE, _NONE, _NONE, _NONE)


def _texts(values: Sequence[str], index: Ints) -> Any:
    return pd.Series(values, dtype=str).array.take(index)


def _integers(values: Sequence[int | None], index: Ints) -> Any:
    """Missing where the value is None or the index is -1."""
    return pd.array(values, dtype="Int64").take(index, allow_fill=True)


def events_table(run: Run) -> pd.DataFrame:
    """One row an instruction, in issue order."""
    trace = run.trace
    events = trace.events or _NO_EVENTS
    cycles = events.end - events.start
    if trace.mhz != trace.ticks_per_us:
        cycles = np.round(cycles * ((trace.mhz or np.nan) / trace.ticks_per_us))
    site = np.full(len(events), -1) if events.site is None else events.site
    columns = {
        "core": _texts(trace.cores, events.core),
        "unit": _texts([kind.unit for kind in events.kinds], events.kind),
        "name": _texts([kind.name for kind in events.kinds], events.kind),
        "start_us": events.start / trace.ticks_per_us,
        "end_us": events.end / trace.ticks_per_us,
        "cycles": cycles,
        "bytes": _integers([kind.bytes for kind in events.kinds], events.kind),
        "ops": _integers([kind.ops for kind in events.kinds], events.kind),
        "line": _integers([frame.line for frame in trace.sources.sites], site),
    }
    return pd.DataFrame(columns, copy=False)


def pipes_table(run: Run) -> pd.DataFrame:
    return pd.DataFrame(core_pipes(run), columns=CorePipe._fields)


def ranges_table(run: Run) -> pd.DataFrame:
    """One row for each range or mark on each core."""
    trace = run.trace
    rows = [
        (r.name, r.domain, trace.cores[r.core], r.start / trace.ticks_per_us, r.end / trace.ticks_per_us)
        for r in trace.ranges
    ]
    return pd.DataFrame(rows, columns=["name", "domain", "core", "start_us", "end_us"])
