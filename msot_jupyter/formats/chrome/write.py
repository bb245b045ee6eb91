"""Writes a Trace as the all-core trace of `msprof op simulator`, which Insight and Perfetto both open."""

import heapq
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.formats.chrome.dialects import OWN_KEY, RANGE_LANE, THROUGHPUT
from msot_jupyter.formats.json_rows import JsonArray, Numbers, Piece, Texts, quote
from msot_jupyter.trace import Events, Ints, Kind, Sources, TextColumn, Trace

_UNNAMED_CORE = "core0"


def write_trace(trace: Trace, path: Path) -> None:
    # Insight looks for profilingType before the first bracket.
    envelope = {
        "displayTimeUnit": "ns",
        "profilingType": "op",
        "schemaVersion": 1,
        OWN_KEY: {"timing": trace.timing},
    }
    with path.open("xb") as file:
        file.write(json.dumps(envelope, separators=(",", ":"))[:-1].encode() + b',"traceEvents":')
        with JsonArray(file) as array:
            if trace.events:
                _write_events(array, trace, trace.events)
            _write_ranges(array, trace)
            _write_series(array, trace)
        file.write(b"}\n")


def _nanoseconds(trace: Trace, ticks: Any) -> NDArray[np.int64]:
    """Round starts and ends here. A viewer rounds starts and lengths, so that neighbours would overlap."""
    return np.asarray(np.rint(np.asarray(ticks) * (1000 / trace.ticks_per_us)), np.int64)


def _slice_times(start: Ints, end: Ints) -> list[Piece]:
    return ['{"ph":"X","ts":', Numbers(start / 1000, 3), ',"dur":', Numbers((end - start) / 1000, 3), ","]


def _lanes(
    trace: Trace, units: Sequence[str], core: Ints, unit: Ints, start: Ints, end: Ints
) -> tuple[Texts, Ints]:
    """The pid and tid of each slice. Perfetto drops slices that overlap, so those move to lanes below."""
    lane = core.astype(np.int64) * len(units) + unit
    order = np.lexsort((end, start, lane))
    row = np.zeros(len(lane), np.int64)
    for rows in np.split(order, np.flatnonzero(np.diff(lane[order])) + 1):
        if (start[rows[1:]] < end[rows[:-1]]).any():
            row[rows] = _stack(start[rows].tolist(), end[rows].tolist())
    depth = int(row.max()) + 1
    used, index = np.unique(lane * depth + row, return_inverse=True)
    texts = []
    for at, below in zip(*np.divmod(used, depth), strict=True):
        pid = trace.cores[at // len(units)] or _UNNAMED_CORE
        tid = units[at % len(units)] + (f" ({below + 1})" if below else "")
        texts.append(f'"pid":{quote(pid)},"tid":{quote(tid)}')
    return Texts(texts), index


def _stack(starts: list[int], ends: list[int]) -> list[int]:
    """For each slice, the first row of its lane that is free when it starts."""
    rows: list[int] = []
    free: list[int] = []
    taken: list[tuple[int, int]] = []
    for start, end in zip(starts, ends, strict=True):
        while taken and taken[0][0] <= start:
            heapq.heappush(free, heapq.heappop(taken)[1])
        rows.append(heapq.heappop(free) if free else len(taken))
        heapq.heappush(taken, (end, rows[-1]))
    return rows


def _kind_args(kind: Kind) -> str:
    size = "" if kind.bytes is None else f'"process_bytes":"{kind.bytes}",'
    return size + ("" if kind.ops is None else f'"Ops":"{kind.ops}",')


def _stack_text(sources: Sources, site: int) -> str:
    return "\n".join(f"{sources.files[frame.file].name}:{frame.line}" for frame in sources.stack(site))


def _write_events(array: JsonArray, trace: Trace, events: Events) -> None:
    start, end = _nanoseconds(trace, events.start), _nanoseconds(trace, events.end)
    lanes, lane = _lanes(trace, events.units, events.core, events.unit, start, end)
    names = Texts(f',"name":{quote(kind.name)},"args":{{{_kind_args(kind)}"code":' for kind in events.kinds)
    stacks = Texts(quote(_stack_text(trace.sources, site)) for site in range(-1, len(trace.sources.sites)))
    site = np.zeros(len(events), np.int32) if events.site is None else events.site.astype(np.int32) + 1
    kind_details = Texts(quote(kind.detail) for kind in events.kinds)
    own_details = None if events.details is None else TextColumn.of(events.details)
    addresses, address = Texts([""]), np.zeros(len(events), np.intp)
    if events.address is not None:
        used, address = np.unique(events.address, return_inverse=True)
        addresses = Texts(f',"pc_addr":"{each:#x}"' if each >= 0 else "" for each in used.tolist())

    def slices(at: slice) -> list[Piece]:
        details = kind_details[events.kind[at]]
        if own_details is not None:
            details = Texts(map(quote, own_details[at].tolist()))[np.arange(at.stop - at.start)]
        return [
            *_slice_times(start[at], end[at]),
            *(lanes[lane[at]], names[events.kind[at]], stacks[site[at]], addresses[address[at]]),
            *(',"detail":', details, "}}"),
        ]

    array.add_rows(len(events), slices)
    if events.flows is None or not len(events.flows):
        return
    rows = events.flows.ravel()  # each set, then its wait
    count = len(events.units)
    routes, route = np.unique(events.unit[events.flows].astype(np.int64) @ [count, 1], return_inverse=True)
    categories = Texts(
        quote(f"{events.units[at // count]}To{events.units[at % count]}") for at in routes.tolist()
    )
    phases = Texts(['{"ph":"s","name":"flow","cat":', '{"ph":"t","name":"flow","cat":'])

    def flow_ends(at: slice) -> list[Piece]:
        flow, side = np.divmod(np.arange(at.start, at.stop), 2)
        ids = Texts(f',"id":"{each}","ts":' for each in range(flow[0], flow[-1] + 1))
        # An arrow runs from the set's start to the wait's last nanosecond, so it never points backwards.
        time = np.maximum(start[rows[at]], side * (end[rows[at]] - 1))
        return [
            phases[side],
            categories[route[flow]],
            ids[flow - flow[0]],
            Numbers(time / 1000, 3),
            ",",
            lanes[lane[rows[at]]],
            "}",
        ]

    array.add_rows(len(rows), flow_ends)


def _write_ranges(array: JsonArray, trace: Trace) -> None:
    if not trace.ranges:
        return
    titles, _, cores, starts, ends, *_ = zip(*trace.ranges, strict=True)
    start, end, core = _nanoseconds(trace, starts), _nanoseconds(trace, ends), np.array(cores)
    lanes, lane = _lanes(trace, [RANGE_LANE], core, np.zeros_like(core), start, end)
    names, row = Texts(map(quote, titles)), np.arange(len(core))
    array.add_rows(
        len(core),
        lambda at: [
            *_slice_times(start[at], end[at]),
            *(lanes[lane[at]], ',"name":', names[row[at]], ',"args":{}}'),
        ],
    )


def _write_series(array: JsonArray, trace: Trace) -> None:
    for name, (times, values, unit) in trace.series.items():
        pid, key = ("MTE Throughput", THROUGHPUT) if unit else ("Counters", "value")
        for time, value in zip((times / trace.ticks_per_us).tolist(), values.tolist(), strict=True):
            array.add({"ph": "C", "name": name, "pid": pid, "tid": 0, "ts": time, "args": {key: value}})
