"""The chain of instructions that sets a run's length."""

import numpy as np

from msot_jupyter.trace import Ints, Trace


def critical_path(trace: Trace) -> Ints:
    """Rows of the events, first to last. Each waited for the one before, and the last ends the run.

    Empty when the trace does not say what its instructions waited for.
    """
    events = trace.events
    if not events or events.cause is None:
        return np.empty(0, np.int64)
    cause = np.ascontiguousarray(events.cause).data  # gives plain ints, several times faster
    row = len(events) - 1 - int(events.end[::-1].argmax())
    path = []
    while row >= 0:
        path.append(row)
        row = cause[row]
    return np.array(path[::-1], np.int64)
