"""One core or one range of a run, as a Run of its own, so that every analysis works on it unchanged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from msot_jupyter.analysis.totals import core_counters
from msot_jupyter.simulate.run import Part, Run
from msot_jupyter.trace import CoreCounters, Events, Ints, Range, Report, Trace

_NAMES_LISTED = 12


def range_names(run: Run) -> list[str]:
    return list(dict.fromkeys(marked.name for marked in run.trace.ranges))


def core_names(run: Run) -> list[str]:
    return [core.core for core in core_counters(run)]


def select(run: Run, core: str | None, range_name: str | None) -> Run:
    """A range, a core, both or neither. A core that took no part in the range gives an empty run."""
    part = run if range_name is None else within(run, range_name)
    if core is None:
        return part
    if core in core_names(run) and core not in core_names(part):
        return _cut(part, core, np.zeros(0, np.int64), [], 0, _bare(part.trace))
    return on_core(part, core)


def on_core(run: Run, core: str) -> Run:
    """What one core did. Times stay as they are."""
    trace = run.trace
    counters = [found for found in core_counters(run) if found.core == core]
    if not counters:
        raise ValueError(f"{trace.name} has no core {core!r}; {_choices('cores', core_names(run))}")
    at = trace.cores.index(core) if core in trace.cores else -1
    rows = None if trace.events is None else np.flatnonzero(trace.events.core == at)
    ranges = [marked for marked in trace.ranges if marked.core == at]
    part = replace(_bare(trace), counters=counters, report=_core_report(trace.report, counters[0]))
    return _cut(run, core, rows, ranges, 0, part)


def _core_report(report: Report, core: CoreCounters) -> Report:
    return Report(
        report.info,
        advice=[advice for advice in report.advice if core.block in advice.blocks],
        tables=[table for table in report.tables if table.block is not None and table.block == core.block],
        lines=[line for line in report.lines if line.core == core.core],
        instructions=[row for row in report.instructions if row.core == core.core],
        missing=report.missing,
    )


def within(run: Run, name: str) -> Run:
    """The instructions issued inside the ranges of that name. The clock starts with the first of them."""
    trace = run.trace
    named = [marked for marked in trace.ranges if marked.name == name]
    if not named:
        raise ValueError(f"{trace.name} has no range {name!r}; {_choices('ranges', range_names(run))}")
    start, end = min(marked.start for marked in named), max(marked.end for marked in named)
    rows = None if trace.events is None else _rows_inside(trace.events, named)
    inner = [marked for marked in trace.ranges if start <= marked.start and marked.end <= end]
    part = replace(_bare(trace), name=name, duration=end - start)
    return _cut(run, f"range {name}", rows, inner, start, part, keep=name)


def _choices(what: str, names: Sequence[str]) -> str:
    if not names:
        return f"it has no {what}"
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return f"its {what} are {', '.join(map(repr, names[:_NAMES_LISTED]))}{more}"


def _bare(trace: Trace) -> Trace:
    """The fields that a part inherits. Measured totals are left out, since they are of the whole run."""
    return Trace(
        trace.name,
        trace.timing,
        trace.duration,
        trace.ticks_per_us,
        mhz=trace.mhz,
        chip=trace.chip,
        cores=trace.cores,
        sources=trace.sources,
        l2_hit_rate=trace.l2_hit_rate,
        notes=trace.notes,
        duration_of=trace.duration_of,
        errors=trace.errors,
        report=Report(trace.report.info, missing=trace.report.missing),
    )


def _rows_inside(events: Events, ranges: Sequence[Range]) -> Ints:
    inside = np.zeros(len(events), bool)
    by_core: dict[int, list[Range]] = {}
    for marked in ranges:
        by_core.setdefault(marked.core, []).append(marked)
    for core, marks in by_core.items():
        rows = np.flatnonzero(events.core == core)
        by_row = [(m.first_row, m.stop_row) for m in marks if m.first_row is not None]
        by_time = [(m.start, m.end) for m in marks if m.first_row is None]
        for spans, first, last in ((by_row, rows, rows + 1), (by_time, events.start[rows], events.end[rows])):
            if spans:
                opens, closes = np.array(sorted(spans)).T
                latest = np.searchsorted(opens, first, "right") - 1
                inside[rows] |= (latest >= 0) & (last <= np.maximum.accumulate(closes)[latest])
    return np.flatnonzero(inside)


def _cut(
    run: Run,
    label: str,
    rows: Ints | None,
    ranges: Sequence[Range],
    offset: float,
    trace: Trace,
    keep: str | None = None,
) -> Run:
    events = run.trace.events
    if events is not None and rows is not None:
        trace = replace(trace, events=events.take(rows, offset), ranges=_renumber(ranges, rows, offset))
        if keep is not None:  # drop other ranges that lie in the same time but hold none of its events
            trace = replace(trace, ranges=_holding_events(trace, ranges, keep))
    if outer := run.part:
        label, offset = f"{outer.label}, {label}", outer.offset + offset
        rows = None if rows is None or outer.rows is None else outer.rows[rows]
    return Run(trace, part=Part(run.whole, label, rows, offset))


def _holding_events(trace: Trace, before: Sequence[Range], keep: str) -> list[Range]:
    return [
        now
        for now, was in zip(trace.ranges, before, strict=True)
        if now.name == keep or now.first_row is None or now.first_row != now.stop_row or was.start == was.end
    ]


def _renumber(ranges: Sequence[Range], rows: Ints, offset: float) -> list[Range]:
    bounds = np.searchsorted(rows, [(marked.first_row or 0, marked.stop_row or 0) for marked in ranges])
    return [
        Range(
            *marked[:3], marked.start - offset, marked.end - offset, *(() if marked.first_row is None else at)
        )
        for marked, at in zip(ranges, bounds.tolist(), strict=True)
    ]
