"""The blocks of visualize_data.bin: a 12-byte header each, then JSON or source text."""

import math
import struct
from collections import defaultdict
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

import msgspec

from msot_jupyter.formats.chrome.stream import Span

MAX_BLOCK_BYTES = 1 << 30  # a trace block has a trace's limit instead
MAX_BLOCKS = 100_000

_HEADER = struct.Struct("<QBBBB")  # size, type, padding, version, reserved
_RESERVED = 0x5A
_PATH_BYTES = 4096
_NO_COUNT = 2.0**63  # the writer's "no value" is the largest 64-bit number

Number = str | int | float | None  # a release writes figures as numbers or as text, and NA for none
Content = TypeVar("Content")


class Block(IntEnum):
    SOURCE_FILE = 1
    TRACE = 2
    LINE_FIGURES = 3
    INSTRUCTION_FIGURES = 4
    BASE_INFO = 5
    COMPUTE_CHART = 6
    COMPUTE_TABLE = 7
    MEMORY_DIAGRAM = 8
    MEMORY_TABLES = 9
    CORE_OCCUPANCY = 12
    ROOFLINE = 13
    CACHE_MAP = 14
    WARP_STALLS = 15


def number(value: object) -> float | None:
    try:
        figure = float(value) if isinstance(value, str | int | float) else math.nan
    except (ValueError, OverflowError):
        return None
    return figure if abs(figure) < _NO_COUNT else None


def count(value: object) -> int | None:
    """A whole number. None also for a negative one, which is how the profiler says "does not apply"."""
    figure = number(value)
    return None if figure is None or figure < 0 else round(figure)


def cell(value: Number) -> Number:
    """A number if the text is one, None for NA, and otherwise the text."""
    figure = number(value)
    if figure is None:
        is_text = isinstance(value, str) and value.strip("-").casefold() not in (
            "",
            "na",
            "n/a",
            "nan",
            "inf",
        )
        return value if is_text and not str(value).isdecimal() else None
    return int(figure) if str(value).lstrip("-").isdecimal() else figure


def starts_like_container(head: bytes) -> bool:
    if len(head) < _HEADER.size:
        return False
    size, kind, padding, _, reserved = _HEADER.unpack_from(head)
    return bool(
        0 < kind < 32 and padding < 4 and (reserved == _RESERVED or (size < 1 << 40 and head[12:13] == b"{"))
    )


class Container:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._spans: dict[int, list[Span]] = defaultdict(list)
        file_size, at = path.stat().st_size, 0
        with path.open("rb") as file:
            for _ in range(MAX_BLOCKS):
                if at == file_size:
                    break
                file.seek(at)
                header = file.read(_HEADER.size)
                if len(header) < _HEADER.size:
                    raise self.error(f"the file is truncated: it ends inside the block header at byte {at}")
                size, kind, padding, _, _ = _HEADER.unpack(header)
                if padding > min(3, size):
                    raise self.error(f"the block header at byte {at} is damaged")
                start = at + _HEADER.size + _PATH_BYTES * (kind == Block.SOURCE_FILE)
                if start + size > file_size:
                    raise self.error(
                        f"the file is truncated or damaged: the block at byte {at}, of size {size}, "
                        f"runs past the end of the file at byte {file_size}"
                    )
                self._spans[kind].append(Span(path, start, size - padding))
                at = start + size
            else:
                raise self.error(f"the file has more than the limit of {MAX_BLOCKS:,} blocks")
        if not any(block in self for block in Block):
            raise self.error("the file holds no block that `msprof op` writes" if at else "the file is empty")

    def __contains__(self, block: Block) -> bool:
        return block in self._spans

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}: {cause}")

    def span(self, block: Block) -> Span:
        return self._spans[block][-1]

    def json(self, block: Block, schema: type[Content]) -> Content | None:
        """None if the container has no such block."""
        if block not in self:
            return None
        span = self.span(block)
        try:
            return msgspec.json.decode(self._read(span.offset, span.size).rstrip(b"\0"), type=schema)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            name = block.name.lower().replace("_", " ")
            raise self.error(f"the {name} block at byte {span.offset} is damaged: {error}") from None

    def source_files(self) -> dict[str, list[str]]:
        files = {}
        for span in self._spans.get(Block.SOURCE_FILE, ()):
            path = self._read(span.offset - _PATH_BYTES, _PATH_BYTES).partition(b"\0")[0]
            # Split as bytes: text also splits at form feeds, which would shift the line numbers.
            lines = self._read(span.offset, span.size).splitlines()
            files[path.decode(errors="replace")] = [line.decode(errors="replace") for line in lines]
        return files

    def _read(self, offset: int, size: int) -> bytes:
        if size > MAX_BLOCK_BYTES:
            raise self.error(
                f"the block at byte {offset} is larger than the limit of {MAX_BLOCK_BYTES >> 30} GiB"
            )
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)
