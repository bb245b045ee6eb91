"""Cuts a trace's array of events into short arrays, so that memory never holds the whole file."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

MAX_TRACE_BYTES = 4 << 30
MAX_PIECE_BYTES = 64 << 20  # of one event, and of what stands before or after the events
MAX_NESTING = 100

_CHUNK_BYTES = 1 << 18  # so that the decoded events stay in the processor's cache
_BARE_ARRAY = re.compile(rb"\s*\[")
_COMMA = re.compile(rb"\s*,")
_EVENTS_KEY = re.compile(rb'"traceEvents"\s*:\s*\[', re.IGNORECASE)


@dataclass(frozen=True)
class Span:
    """The bytes of a trace: a whole file, or one block of a container."""

    path: Path
    offset: int
    size: int

    @classmethod
    def whole(cls, path: Path) -> "Span":
        return cls(path, 0, path.stat().st_size)


class EventStream:
    """Iterating gives JSON arrays of whole events. `envelope` is complete once that ends."""

    def __init__(self, span: Span, advance: Callable[[int], None]) -> None:
        self.head = b""  # up to the array's opening bracket
        self.envelope: dict[str, Any] = {}
        self.unclosed = False  # the format lets a bare array end without its bracket
        self.position = span.offset  # the file offset of the array last yielded
        self._span = span
        self._advance = advance
        self._left = span.size

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self._span.path}: {cause}")

    def __iter__(self) -> Iterator[bytes]:
        if self._span.size > MAX_TRACE_BYTES:
            raise self.error(f"the trace is larger than the limit of {MAX_TRACE_BYTES >> 30} GiB")
        with self._span.path.open("rb") as self._file:
            self._file.seek(self._span.offset)
            text = self._after_head()
            while True:
                cut, closed = self._last_boundary(text)
                if cut:
                    # After the first cut, the text starts with the comma that followed the last event.
                    comma = _COMMA.match(text)
                    yield b"".join([b"[", memoryview(text)[comma.end() if comma else 0 : cut], b"]"])
                    self.position += cut
                    text = text[cut:]
                if closed:
                    return self._read_tail(text)
                if not self._left:
                    if self.head.strip() != b"[" or text.strip() not in (b"", b","):
                        raise self._truncated()
                    self.unclosed = True
                    return None
                text = self._longer(text, "an event")

    def _longer(self, text: bytes, what: str) -> bytes:
        if len(text) > MAX_PIECE_BYTES:
            raise self.error(f"{what} is larger than the limit of {MAX_PIECE_BYTES >> 20} MiB")
        # Doubling keeps the rescanning of one long event linear.
        more = self._file.read(min(self._left, max(_CHUNK_BYTES, len(text))))
        self._left = self._left - len(more) if more else 0
        self._advance(len(more))
        return text + more

    def _after_head(self) -> bytes:
        text = self._longer(b"", "").removeprefix(codecs.BOM_UTF8)
        if b"\0" in text[:4]:
            raise self.error("the text is not UTF-8; save the trace as UTF-8")
        while not (found := _BARE_ARRAY.match(text) or _EVENTS_KEY.search(text)):
            if not self._left:
                cause = 'it has no "traceEvents" list' if text.strip() else "the file is empty"
                raise self.error(f"not a trace: {cause}")
            text = self._longer(text, 'what comes before "traceEvents"')
        self.head = text[: found.end()]
        self.position += found.end() - 1
        return text[found.end() :]

    def _last_boundary(self, text: bytes) -> tuple[int, bool]:
        """Where the last whole event ends, and whether the array closes there."""
        codes = np.frombuffer(text, np.uint8)
        quotes = codes == ord('"')
        if (quotes[1:] & (codes[:-1] == ord("\\"))).any():
            unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            quotes = np.frombuffer(unescaped, np.uint8) == ord('"')
        braces = codes | 32  # turns [ and ] into { and }
        marks = np.flatnonzero((braces == ord("{")) | (braces == ord("}")))
        if not len(marks):
            return 0, False
        before = np.bitwise_xor.reduceat(quotes.view(np.uint8), np.concatenate([[0], marks]))[:-1]
        marks = marks[np.bitwise_xor.accumulate(before) == 0]  # those outside strings
        depth = np.where(braces[marks] == ord("{"), 1, -1).cumsum()
        if depth.max(initial=0) > MAX_NESTING:
            raise self.error(f"an event is nested deeper than the limit of {MAX_NESTING} levels")
        if len(closing := marks[depth < 0]):
            return int(closing[0]), True
        ends = marks[depth == 0]
        return (int(ends[-1]) + 1 if len(ends) else 0), False

    def _read_tail(self, text: bytes) -> None:
        while self._left:
            text = self._longer(text, 'what follows "traceEvents"')
        try:
            envelope = msgspec.json.decode(self.head + text)
        except (ValueError, RecursionError) as error:
            if "truncated" in str(error):
                raise self._truncated() from None
            raise self.error("the text around the list of events is not valid JSON") from None
        self.envelope = envelope if isinstance(envelope, dict) else {}

    def _truncated(self) -> ValueError:
        return self.error("the trace is truncated: it ends in the middle of its events; copy it again")
