"""Checks on a Trace that was loaded from files that anyone may have changed."""

from typing import Any

import numpy as np

from msot_jupyter.trace import Trace

_ROW_COLUMNS = ("core", "start", "end", "site", "flag_id", "address", "cause", "details", "l2_miss")


def check(holds: object, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


def checked(trace: Trace) -> Trace:
    """Raises unless every index is in range, so that no view fails or hangs later."""
    events, (files, sites) = trace.events, (trace.sources.files, trace.sources.sites)
    check(trace.ticks_per_us > 0, "ticks_per_us is not positive")
    callers = np.array([site.caller for site in sites], np.int64)
    indexes: list[tuple[str, Any, int, int]] = [
        ("caller", callers, -1, len(sites)),
        ("file", [site.file for site in sites] + [row.file for row in trace.report.lines], 0, len(files)),
        ("site", [row.site for row in trace.report.instructions], -1, len(sites)),
        ("range's core", [each.core for each in trace.ranges], 0, len(trace.cores)),
    ]
    if events is not None:
        for name in _ROW_COLUMNS:
            column = getattr(events, name)
            check(column is None or len(column) == len(events), f"{name} has the wrong length")
        indexes += [
            ("kind", events.kind, 0, len(events.kinds)),
            ("core", events.core, 0, len(trace.cores)),
            ("site", events.site, -1, len(sites)),
            ("flow", events.flows, 0, len(events)),
            ("cause", events.cause, -1, len(events)),
        ]
    for name, column, least, stop in indexes:
        if column is not None and len(column):
            check(least <= np.min(column) and np.max(column) < stop, f"a {name} is out of range")
    for _ in range(len(sites).bit_length()):  # pointer jumping: only a loop never reaches -1
        callers = np.where(callers < 0, -1, callers[callers])
    check((callers < 0).all(), "a call stack has no end")
    return trace
