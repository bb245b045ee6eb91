"""Insight's six MTE Throughput counters: the rate at which all cores together read and write GM."""

from collections.abc import Callable

import numpy as np

from msot_jupyter.analysis.totals import GB
from msot_jupyter.trace import Series, Trace

GB_PER_S = "GB/s"  # 2^30 bytes a second, as in msKPP and msprof

# The paths that each counter adds up.
_COUNTS: dict[str, Callable[[str], bool]] = {
    "GM_TO_L1": lambda path: path == "GM_TO_L1",
    "GM_TO_TOTAL": lambda path: path.startswith("GM_TO_"),
    "GM_TO_UB": lambda path: path == "GM_TO_UB",
    "L1_TO_GM": lambda path: path == "L1_TO_GM",
    "TOTAL_TO_GM": lambda path: path.endswith("_TO_GM"),
    "UB_TO_GM": lambda path: path == "UB_TO_GM",
}


def counter_units(trace: Trace) -> dict[str, str]:
    """The counters that have data, each with its unit. A file's own counters replace the computed ones."""
    if trace.series:
        return {name: _in_gb(series).unit for name, series in trace.series.items()}
    events = trace.events  # a part of a run lists the whole's kinds, used or not
    used = [events.kinds[at] for at in np.flatnonzero(np.bincount(events.kind)).tolist()] if events else []
    paths = {kind.path for kind in used if kind.path and kind.bytes}
    return {name: GB_PER_S for name, counts in _COUNTS.items() if any(map(counts, paths))}


def counter(trace: Trace, name: str) -> Series:
    """One of `counter_units`. Each transfer moves its bytes evenly over its time."""
    if trace.series:
        return _in_gb(trace.series[name])
    events, counts = trace.events, _COUNTS[name]
    assert events is not None
    moved = events.by_kind(lambda kind: (kind.bytes or 0) if counts(kind.path or "") else 0, np.float64)
    rows = np.flatnonzero((moved > 0) & (events.end > events.start))
    start, end = events.start[rows], events.end[rows]
    rate = moved[rows] / (end - start) * (trace.ticks_per_us * 1e6 / GB)
    times = np.append(start, end)
    order = np.argsort(times)
    times = times[order]
    values = np.cumsum(np.append(rate, -rate)[order])
    values[np.cumsum(np.where(order < len(rows), 1, -1)) == 0] = 0  # exactly 0 when nothing is running
    settled = np.diff(times, append=times[-1:] + 1) > 0
    return Series(times[settled].astype(np.float64), values[settled], GB_PER_S)


def _in_gb(series: Series) -> Series:
    return Series(series.times, series.values / 1024, GB_PER_S) if series.unit == "MB/s" else series
