"""Writes a JSON array of millions of objects straight from numpy columns.

Encoding them as msgspec Structs, a chunk at a time, takes half as long again.

A row is a list of pieces: constant text, one of a table of texts, or a number.

    names = Texts(f'"name":{quote(kind.name)}' for kind in kinds)
    with JsonArray(file) as array:
        array.add({"ph": "M"})
        array.add_rows(len(kind), lambda at: ["{", names[kind[at]], ',"ts":', Numbers(start[at], 3), "}"])
"""

import json
from collections.abc import Callable, Iterable, Sequence
from json.encoder import encode_basestring_ascii as quote
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.trace import Ints

__all__ = ["JsonArray", "Numbers", "Piece", "Texts", "quote"]

Bytes = NDArray[np.uint8]

# A chunk stays in the processor's cache, yet is long enough to hide the cost of calling numpy.
_CHUNK_ROWS = 8192
_CHUNK_BYTES = 8 << 20
_SEPARATOR = ",\n"
_GROUP = 10_000  # digits are looked up four at a time


def _digit_groups() -> NDArray[np.uint32]:
    """The text of 0 to 9999 in three forms: padded with zeros, with blanks, and with blanks for 0 too."""
    values, powers = np.arange(_GROUP)[:, None], np.array([1000, 100, 10, 1])
    digits = values // powers % 10 + ord("0")
    blanked = (np.where(values >= least, digits, ord(" ")) for least in (0, powers * (powers > 1), powers))
    return np.concatenate(list(blanked)).astype(np.uint8).view(np.uint32).ravel()


_DIGIT_GROUPS = _digit_groups()


class Numbers(NamedTuple):
    """A number a row, with `places` decimals. Blanks pad it on the left, so it cannot go inside a string."""

    values: NDArray[Any]
    places: int = 0


class _Chosen(NamedTuple):
    source: Bytes
    starts: Ints
    lengths: Ints


class Texts:
    """A table of ready-made JSON text of any lengths. `texts[index]` is the piece that picks one a row."""

    def __init__(self, texts: Iterable[str]) -> None:
        encoded = [text.encode() for text in texts]
        self._source = np.frombuffer(b"".join(encoded), np.uint8)
        self._lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        self._starts = self._lengths.cumsum() - self._lengths

    def __getitem__(self, index: Ints) -> _Chosen:
        return _Chosen(self._source, self._starts.take(index), self._lengths.take(index))


Piece = str | Numbers | _Chosen


class JsonArray:
    """An array being written to a binary file, one element a line."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._skip = len(_SEPARATOR)  # every element but the first starts with the separator

    def __enter__(self) -> Self:
        self._file.write(b"[")
        return self

    def __exit__(self, *error: object) -> None:
        self._file.write(b"]")

    def add(self, value: object) -> None:
        self._write((_SEPARATOR + json.dumps(value, separators=(",", ":"), allow_nan=False)).encode())

    def add_rows(self, count: int, pieces_of: Callable[[slice], Sequence[Piece]]) -> None:
        """Adds `count` elements. `pieces_of` gives the pieces of a slice of them, a chunk at a time."""
        for first in range(0, count, _CHUNK_ROWS):
            self._add_chunk(first, min(first + _CHUNK_ROWS, count), pieces_of)

    def _add_chunk(self, first: int, stop: int, pieces_of: Callable[[slice], Sequence[Piece]]) -> None:
        fields = _fields([_SEPARATOR, *pieces_of(slice(first, stop))], stop - first)
        widths = [field.lengths if isinstance(field, _Chosen) else field.itemsize for field in fields]
        lengths = sum(widths, np.zeros(stop - first, np.int64))
        ends = np.cumsum(lengths)
        if ends[-1] > _CHUNK_BYTES and stop - first > 1:
            middle = (first + stop) // 2
            self._add_chunk(first, middle, pieces_of)
            self._add_chunk(middle, stop, pieces_of)
            return
        text = np.empty(ends[-1], np.uint8)
        at = ends - lengths
        for field, width in zip(fields, widths, strict=True):
            if isinstance(field, _Chosen):
                _copy_ragged(field, text, at)
            else:
                _windows(text, field.itemsize)[at] = field
            at += width
        self._write(text.data)

    def _write(self, text: bytes | memoryview) -> None:
        self._file.write(text[self._skip :])
        self._skip = 0


def _fields(pieces: Sequence[Piece], count: int) -> list[NDArray[np.void] | _Chosen]:
    """The pieces, with each run of constants and numbers joined into one column of a fixed width."""
    fields: list[NDArray[np.void] | _Chosen] = []
    run: list[bytes | Bytes] = []
    for piece in pieces:
        if isinstance(piece, _Chosen):
            fields += [*_join(run, count), piece]
            run = []
        else:
            run += [piece.encode()] if isinstance(piece, str) else _number(*piece)
    return fields + _join(run, count)


def _join(run: Sequence[bytes | Bytes], count: int) -> list[NDArray[np.void]]:
    parts = [part if isinstance(part, bytes) else bytes(part.shape[1]) for part in run]
    template = b"".join(parts)
    if not template:
        return []
    rows = np.frombuffer(bytearray(template) * count, np.uint8).reshape(count, -1)
    at = 0
    for part, width in zip(run, map(len, parts), strict=True):
        if not isinstance(part, bytes):
            rows[:, at : at + width].view(f"V{width}")[:] = part.view(f"V{width}")
        at += width
    return [rows.view(f"V{len(template)}").ravel()]


def _number(values: NDArray[Any], places: int) -> list[bytes | Bytes]:
    size = np.abs(values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False))
    if not size.max() < 2**63:
        raise ValueError(f"cannot write the number {size.max()} to a JSON file")
    whole, decimals = size.astype(np.int64, copy=False), []
    if places or size.dtype.kind == "f":
        fraction = np.rint((size - whole) * 10**places).astype(np.int64)
        whole = whole + (fraction == 10**places)
        decimals = [_digits(fraction, places, blank=False)] if places else []
    negative = np.flatnonzero(values < 0)
    digits = _digits(whole, len(str(whole.max())) + bool(len(negative)), blank=True)
    digits[negative, (digits[negative] == ord(" ")).sum(axis=1) - 1] = ord("-")
    return [digits, b".", *decimals] if places else [digits]


def _digits(values: NDArray[np.int64], width: int, *, blank: bool) -> Bytes:
    """The last `width` digits of each value, with zeros or blanks in front."""
    groups = np.empty((len(values), -(-width // 4)), np.uint32)
    for group in range(groups.shape[1]):
        higher = values // _GROUP
        index = values - higher * _GROUP
        if blank:
            index += (higher == 0) * (2 * _GROUP if group else _GROUP)
        groups[:, -1 - group] = _DIGIT_GROUPS.take(index)
        values = higher
    return groups.view(np.uint8)[:, -width:]


def _windows(text: Bytes, width: int) -> NDArray[np.void]:
    """Item `i` is the `width` bytes from byte `i` on, so that indexing copies them at once."""
    return np.ndarray((len(text) - width + 1,), f"V{width}", text, strides=(1,))


def _copy_ragged(chosen: _Chosen, text: Bytes, at: Ints) -> None:
    """Copies texts of unequal lengths, each as a head and a tail of one fixed width, which may overlap."""
    source, starts, lengths = chosen
    width = int(lengths.min())
    fits = lengths <= 2 * width
    if not fits.all():
        for rows in (np.flatnonzero(fits), np.flatnonzero(~fits)):
            _copy_ragged(_Chosen(source, starts[rows], lengths[rows]), text, at[rows])
    elif width:
        target, windows, excess = _windows(text, width), _windows(source, width), lengths - width
        target[at] = windows[starts]
        if excess.any():
            target[at + excess] = windows[starts + excess]
