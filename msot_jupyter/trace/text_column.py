"""Millions of short texts without a Python object for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.trace.events import Ints


@dataclass(frozen=True, eq=False)
class TextColumn(Sequence[str]):
    data: bytes | bytearray  # UTF-8
    starts: NDArray[np.int64]
    lengths: Ints

    @classmethod
    def packed(cls, data: bytes | bytearray, lengths: Ints) -> Self:
        """Texts that follow one another."""
        return cls(data, lengths.cumsum(dtype=np.int64) - lengths, lengths)

    @classmethod
    def of(cls, texts: Sequence[str]) -> "TextColumn":
        if isinstance(texts, TextColumn):
            return texts
        encoded = [text.encode() for text in texts]
        return cls.packed(b"".join(encoded), np.fromiter(map(len, encoded), np.int32, len(encoded)))

    @classmethod
    def joined(cls, columns: Sequence[Self]) -> Self:
        if len(columns) == 1:
            return columns[0]
        offsets = np.cumsum([0, *(len(column.data) for column in columns[:-1])])
        return cls(
            b"".join(column.data for column in columns),
            np.concatenate([column.starts + at for column, at in zip(columns, offsets, strict=True)]),
            np.concatenate([column.lengths for column in columns]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Ints) -> "TextColumn": ...
    def __getitem__(self, rows: int | slice | Ints) -> "str | TextColumn":
        if isinstance(rows, slice | np.ndarray):
            return TextColumn(self.data, self.starts[rows], self.lengths[rows])
        start = self.starts[rows]
        return self.data[start : start + self.lengths[rows]].decode(errors="replace")

    def tolist(self) -> list[str]:
        spans = zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)
        return [self.data[start:end].decode(errors="replace") for start, end in spans]
