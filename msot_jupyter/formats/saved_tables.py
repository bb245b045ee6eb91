"""The tables that are saved beside a profile, for spreadsheets and scripts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msot_jupyter.trace import Trace

Rows = list[Sequence[object]]

_BY_KEY = ("busy_us", "wait_us", "instructions", "ops", "bytes", "requests", "gb_per_s", "peak_share")
_SINGLE = ("duration_us", "cycles", "l2_hit_rate", "gm_bytes")


def tables_of(trace: Trace) -> dict[str, Rows]:
    """Each table that has rows, by the name of its file, with its header first."""
    report, files, us = trace.report, trace.sources.files, trace.ticks_per_us
    tables: dict[str, Rows] = {
        "slices": _slices(trace),
        "ranges": [
            ("name", "domain", "core", "start_us", "end_us"),
            *(
                (each.name, each.domain, trace.cores[each.core], each.start / us, each.end / us)
                for each in trace.ranges
            ),
        ],
        "counters": [
            ("core", "figure", "of", "value"),
            *(
                (core.core, name, key, value)
                for core in trace.counters
                for name in (*_SINGLE, *_BY_KEY)
                for key, value in (
                    getattr(core, name) if name in _BY_KEY else {"": getattr(core, name)}
                ).items()
                if value is not None
            ),
        ],
        "roofline": _records(report.roofline),
        "lines": [
            ("file", "line", "core", "executed", "cycles", "busy_us", "bytes"),
            *((files[row.file].name, *row[1:7]) for row in report.lines),
        ],
        "instructions": [
            ("address", "name", "unit", "core", "executed", "cycles", "busy_us", "bytes", "detail"),
            *((hex(row.address), *row[1:9]) for row in report.instructions),
        ],
    }
    for table in report.tables:
        # A title comes from a file, so only its plainest characters go into a file's name.
        name = re.sub(r"[^a-z0-9]+", "_", f"{table.topic} {table.title}".lower())[:80].removeprefix("csv_")
        name, header = f"msprof_{name}", ["block"] * (table.block is not None) + list(table.columns)
        rows = tables.setdefault(name, [header])
        rows += [header] * (rows[0] != header)
        rows += [[table.block] * (table.block is not None) + list(row) for row in table.rows]
    return {name: rows for name, rows in tables.items() if len(rows) > 1}


def _records(records: Sequence[NamedTuple]) -> Rows:
    return [records[0]._fields, *records] if records else []


def _slices(trace: Trace) -> Rows:
    """The slices added up by core, unit and name."""
    events = trace.events
    if not events:
        return []
    names = sorted({(kind.unit, kind.name) for kind in events.kinds})
    index = {name: at for at, name in enumerate(names)}
    name = events.by_kind(lambda kind: index[kind.unit, kind.name], np.int64)
    groups, group = np.unique(events.core.astype(np.int64) * len(names) + name, return_inverse=True)
    counts, times = np.bincount(group), np.bincount(group, events.end - events.start) / trace.ticks_per_us
    return [
        ("core", "unit", "name", "count", "total_us"),
        *(
            (trace.cores[at // len(names)], *names[at % len(names)], count, time)
            for at, count, time in zip(groups.tolist(), counts.tolist(), times.tolist(), strict=True)
        ),
    ]
