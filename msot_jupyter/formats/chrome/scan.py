"""Turns the events of one trace into columns, whoever wrote it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from msot_jupyter.formats.chrome.slices import Floats, FlowEnd, Id, Operands, Slices
from msot_jupyter.formats.chrome.stream import EventStream, Span
from msot_jupyter.formats.numbering import Numbering
from msot_jupyter.trace import Ints, TextColumn

# Whole slices and instants; begins and ends; flows; counters; metadata. Other phases draw nothing.
_GROUP_OF_PHASE: dict[str | None, int] = {
    phase: group for group, phases in enumerate(("XiIRn", "BEbe", "stf", "C", "M")) for phase in phases
}
_EXACT_US = 2.0**32  # below this, a float64 keeps picoseconds; epoch times are far above
_MAX_US = 1e19
_PHASES_LISTED = 8
_OPERATOR_HEAD = re.compile(rb'"profilingType"\s*:\s*"op"')
_NO_ARGS = msgspec.Raw(b"{}")


class Event(msgspec.Struct, gc=False):
    ph: str | None = None
    name: Id = None
    pid: int | str | None = None
    tid: int | str | None = None
    ts: float | None = None
    dur: float | None = None
    id: Id = None
    cat: Id = None
    bp: Id = None
    args: msgspec.Raw = _NO_ARGS


class _ExactTime(msgspec.Struct, gc=False):
    ts: Decimal | None = None


class _Args(msgspec.Struct, gc=False):
    """An event's arguments: first as `msprof op` writes them, then as msKPP does."""

    detail: str | None = None
    code: str | None = None
    pc_addr: str | int | None = None
    process_bytes: int | None = None
    flag: str | None = msgspec.field(default=None, name="Detail")
    cycles: int | None = msgspec.field(default=None, name="Cycle")
    size: int | None = msgspec.field(default=None, name="Size(B)")
    ops: int | None = msgspec.field(default=None, name="Ops")


# Not strict, so that numbers may be written as strings.
_decode_events = msgspec.json.Decoder(list[Event], strict=False).decode
_decode_times = msgspec.json.Decoder(list[_ExactTime]).decode
_decode_args = msgspec.json.Decoder(list[_Args], strict=False).decode
_label_of = attrgetter("pid", "tid", "name")
_operands_of = attrgetter(*Operands._fields)


def scan(span: Span, advance: Callable[[int], None]) -> Slices:
    stream = EventStream(span, advance)
    scanner = _Scanner(stream)
    for text in stream:
        scanner.add(text)
    return scanner.finish()


class _Scanner:
    def __init__(self, stream: EventStream) -> None:
        self._stream = stream
        self._seen = self._rows = 0  # counts of events and of slices
        self._origin: int | None = None
        self._labels = Numbering[tuple[Id, Id, Id]]()
        self._operands = Numbering[tuple[Any, ...]]({Operands(): 0})
        self._pairs = Numbering[tuple[Id, ...]]()  # the key that matches a begin event with its end
        self._ids = Numbering[Id]()
        self._flows = Numbering[tuple[Id, Id]]()
        self._flow_lanes = Numbering[tuple[Id, Id]]()
        self._columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._details = bytearray()
        self._left_out = Counter[str]()  # by phase
        self._metadata: dict[tuple[str, str, str], Any] = {}
        self._counters: dict[tuple[str, str, str], list[tuple[float, float]]] = defaultdict(list)

    def add(self, text: bytes) -> None:
        events = self._decode(_decode_events, text)
        slices, edges, flow_ends, samples, metadata, unknown = groups = [list[Event]() for _ in range(6)]
        for event in events:
            groups[_GROUP_OF_PHASE.get(event.ph, -1)].append(event)
        self._refuse(events, [each for each in unknown if not each.ph and each != Event()], 'has no "ph"')
        self._left_out.update(each.ph for each in unknown if each.ph)
        begins = [event.ph in ("B", "b") for event in edges]
        slices[:0] = compress(edges, begins)
        times = self._times(text, events, slices + edges + flow_ends + samples)
        self._add_edges(edges, np.array(begins, bool))
        self._add_slices(text, slices, times[: len(slices)])
        self._add_flow_ends(flow_ends)
        for event in samples:
            self._add_sample(event)
        for event in metadata:
            name = str(event.name)
            tid = str(event.tid) if name.startswith("thread") else ""
            args = self._object(event)
            self._metadata[name, str(event.pid), tid] = args.get("name", args.get("sort_index"))
        self._seen += len(events)

    def _decode(self, decode: Callable[[bytes], list[Any]], text: bytes) -> list[Any]:
        try:
            return decode(text)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `$[")
            index, _, key = place.rstrip("`").partition("]")
            what = f'"{key[1:]}" of event' if key else "event"
            raise self._stream.error(f"{what} {self._seen + int(index or 0) + 1}: {cause}") from None
        except ValueError as error:
            cause, _, byte = str(error).partition(" (byte ")
            if not byte:
                raise self._stream.error("the text is not UTF-8; save the trace as UTF-8") from None
            raise self._stream.error(f"{cause}, near byte {self._stream.position + int(byte[:-1])}") from None

    def _refuse(self, events: list[Event], faulty: list[Event], cause: str) -> None:
        if faulty:
            at = next(at for at, event in enumerate(events) if event is faulty[0])
            raise self._stream.error(f"event {self._seen + at + 1} {cause}")

    def _times(self, text: bytes, events: list[Event], timed: list[Event]) -> Floats:
        """Checks the events' times, and moves them to the origin without losing digits."""
        times = np.array([event.ts for event in timed], np.float64)
        faulty = np.flatnonzero(~(np.abs(times) < _MAX_US))
        self._refuse(events, [timed[at] for at in faulty[:1]], 'has no usable time, "ts"')
        if self._origin is None and timed:
            self._origin = int(times[0]) if abs(times[0]) > _EXACT_US else 0
        if not self._origin:
            return times
        for event, exact in zip(events, self._decode(_decode_times, text), strict=True):
            if event.ph != "M" and exact.ts is not None and exact.ts.is_finite():
                event.ts = float(exact.ts - self._origin)
        return np.array([event.ts for event in timed], np.float64)

    def _add_edges(self, edges: list[Event], begins: NDArray[np.bool]) -> None:
        """Notes begin and end events. Call it before `_add_slices`, whose first slices are these begins."""
        # A matched set and wait share an id, and do not nest. Without an id, a lane is a stack.
        keys = ((e.pid, e.tid) if e.id is None or e.name is None else (e.pid, e.name, e.id) for e in edges)
        rows = np.where(begins, begins.cumsum() - 1 + self._rows, -1)
        self._columns["edge_key"].append(self._pairs.column(keys))
        self._columns["edge_row"].append(rows)
        self._columns["edge_ts"].append(np.array([event.ts for event in edges], np.float64))
        self._columns["link"].append(self._ids.column(event.id for event in compress(edges, begins)))

    def _add_slices(self, text: bytes, slices: list[Event], start: Floats) -> None:
        self._rows += len(slices)
        raw = [event.args for event in slices]
        details: Sequence[bytes | msgspec.Raw]
        if args := self._known_args(text, raw):
            operand = self._operands.column(map(_operands_of, args))
            details = [(each.detail or each.flag or "").encode() for each in args]
            for at in np.flatnonzero(operand == 0).tolist():
                details[at] = details[at] or (bytes(raw[at]) if len(raw[at]) > len(_NO_ARGS) else b"")
        else:
            operand = np.zeros(len(slices), np.int32)
            details = [each if len(each) > len(_NO_ARGS) else b"" for each in raw]
        self._details += b"".join(details)
        self._columns["length"].append(np.fromiter(map(len, details), np.int32, len(details)))
        self._columns["operand"].append(operand)
        self._columns["label"].append(self._labels.column(map(_label_of, slices)))
        self._columns["start"].append(start)
        self._columns["dur"].append(
            np.array([-(event.ph == "X") if event.dur is None else event.dur for event in slices], np.float64)
        )

    def _known_args(self, text: bytes, raw: list[msgspec.Raw]) -> list[_Args]:
        """The decoded arguments. Empty for another tool's, which are kept as text."""
        if _OPERATOR_HEAD.search(self._stream.head) or b'"pc_addr"' in text or b'"Cycle"' in text:
            try:
                return _decode_args(b"[%b]" % b",".join(raw))
            except ValueError:
                pass
        return []

    def _add_flow_ends(self, events: list[Event]) -> None:
        flows, lanes = self._flows, self._flow_lanes
        ends = [
            (flows[e.cat, e.id], lanes[e.pid, e.tid], e.ts, e.ph == "s", e.ph == "f" and e.bp != "e")
            for e in events
        ]
        self._columns["flow"].append(np.array(ends, np.float64).ravel())

    def _add_sample(self, event: Event) -> None:
        for key, value in self._object(event).items():
            try:
                number = msgspec.convert(value, float, strict=False)
            except msgspec.ValidationError:
                continue  # a label beside the figures
            if np.isfinite(number):
                self._counters[str(event.pid), str(event.name), key].append((event.ts or 0.0, number))

    def _object(self, event: Event) -> dict[str, Any]:
        try:
            args = msgspec.json.decode(event.args)
        except ValueError as error:
            raise self._stream.error(f"the arguments of {event.name!r} cannot be read: {error}") from None
        return args if isinstance(args, dict) else {}

    def _column(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        return np.concatenate([np.empty(0, dtype), *self._columns.pop(name, [])])

    def finish(self) -> Slices:
        notes = ["The trace has no closing bracket, so it may be cut short."] * self._stream.unclosed
        if self._left_out:
            phases = ", ".join(map(repr, list(self._left_out)[:_PHASES_LISTED]))
            notes.append(f'Events whose "ph" is {phases} are left out: {self._left_out.total()}.')
        start, dur = self._column("start", np.float64), self._column("dur", np.float64)
        if not (np.abs(dur) < _MAX_US).all():
            raise self._stream.error('a slice has no usable length, "dur"')
        if negative := np.count_nonzero(dur < 0):
            notes.append(f"Slices with a missing or negative length are shown with none: {negative}.")
        end = start + dur.clip(0)
        rows = self._column("edge_row", np.int64)
        notes += self._end_begun(rows, end)
        link = np.full(len(start), -1, np.int32)
        ids = self._column("link", np.int32)
        link[rows[rows >= 0]] = np.where(ids == self._ids[None], -1, ids)
        return Slices(
            self._stream.envelope,
            self._origin or 0,
            list(self._labels),
            self._column("label", np.int32),
            [Operands(*operands) for operands in self._operands],
            self._column("operand", np.int32),
            start,
            end,
            link,
            TextColumn.packed(self._details, self._column("length", np.int32)),
            self._column("flow", np.float64).reshape(-1, len(FlowEnd._fields)),
            list(self._flow_lanes),
            notes,
            self._metadata,
            self._counters,
        )

    def _end_begun(self, rows: Ints, end: Floats) -> list[str]:
        """Ends each slice that a begin event opened, and returns notes on unmatched events."""
        keys, times = self._column("edge_key", np.int32), self._column("edge_ts", np.float64)
        order = np.lexsort((times, keys))
        stack: list[int] = []
        unended, strays, last_key = [], 0, -1
        for key, row, time in zip(*(column[order].tolist() for column in (keys, rows, times)), strict=True):
            if key != last_key:
                unended += stack
                stack, last_key = [], key
            if row >= 0:
                stack.append(row)
            elif stack:
                end[stack.pop()] = time
            else:
                strays += 1
        unended += stack
        end[unended] = end.max(initial=-np.inf)
        notes = [f"Slices that never end are drawn to the end of the trace: {len(unended)}."] * bool(unended)
        return notes + [f"End events with no beginning are left out: {strays}."] * bool(strays)
