"""Reads CSV files as tools, people and spreadsheets save them, and writes ones that are safe to open."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

MAX_FILE_BYTES = 512 << 20  # msprof starts a new file after a million launches, or about 400 MiB

_SEPARATORS = ",;\t"
_MAX_TITLE_ROWS = 20
_END = "\0"
_CHUNK_ROWS = 256
_HEAD_CHARACTERS = 1 << 20  # in which the header is looked for
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "unknown", "-"})
_AS_NAN = dict.fromkeys(["", "NA", "N/A"], "nan")  # as tools write a missing figure
_OTHER_MARK = {".": ",", ",": "."}
# A number under each decimal mark, with or without the other mark or a space between its thousands.
_NUMBER = {
    mark: re.compile(rf"[-+]?([1-9]\d{{0,2}}([{other} ]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, other in _OTHER_MARK.items()
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def column_key(name: str) -> str:
    """A column's name in lower case, with no spaces and no full-width forms."""
    return "".join(normalize("NFKC", name).split()).casefold()


def _lookup_key(name: str) -> str:
    return column_key(name).replace("_", "")


@dataclass(frozen=True)
class Table:
    """The rows under a header. Case, spaces and underscores in a column's name do not matter."""

    path: Path
    header: Sequence[str]  # as the file spells it
    # Each is one text, in which _END follows every cell. Millions of small strings would be slow and large.
    columns: Sequence[str]
    lines: Sequence[int]  # of each row in the file, from 1

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return _lookup_key(name) in self._keys

    def texts(self, name: str) -> list[str | None]:
        """A column, with None for an empty cell, NA or N/A."""
        cells = self._cells(name)
        texts = {cell: None if (text := cell.strip()).casefold() in _MISSING else text for cell in set(cells)}
        return list(map(texts.__getitem__, cells))

    def array(self, name: str) -> NDArray[np.float64]:
        """A column of finite numbers, with NaN for an empty cell, NA or N/A."""
        return self._parsed(name)[1]

    def numbers(self, name: str) -> list[float | None]:
        """The same, with None for NaN."""
        return [None if math.isnan(number) else number for number in self.array(name).tolist()]

    def decimals(self, name: str) -> list[Decimal | None]:
        """The same, with every digit."""
        return [None if number.is_nan() else number for number in map(Decimal, self._parsed(name)[0])]

    def error(self, row: int, cause: str) -> ValueError:
        """An error that names the file and the line of a row."""
        return ValueError(f"{self.path}, line {self.lines[row]}: {cause}")

    @cached_property
    def _keys(self) -> list[str]:
        return [_lookup_key(name) for name in self.header]

    def _cells(self, name: str) -> Sequence[str]:
        found = [at for at, key in enumerate(self._keys) if key == _lookup_key(name)]
        if len(found) != 1:
            raise ValueError(f"{self.path}: {'more than one' if found else 'no'} column is named {name!r}")
        return self.columns[found[0]].split(_END)[:-1]

    @cached_property
    def _dot_is_decimal(self) -> bool:
        """Tools write a dot, so it is one unless the file shows that only commas are."""
        return _shows(".", self.columns) or not _shows(",", self.columns)

    def _decimal_mark(self, name: str) -> str | None:
        """The only one that the column shows, or else the file. A spreadsheet leaves some columns as text."""
        for columns in ([_END.join(self._cells(name))], self.columns):
            if len(shown := [mark for mark in _NUMBER if _shows(mark, columns)]) == 1:
                return shown[0]
        return None

    def _parsed(self, name: str) -> tuple[list[str], NDArray[np.float64]]:
        """Each cell as Python spells a number, and its value."""
        cells = self._cells(name)
        with suppress(ValueError):  # nearly every file is spelt so already, and this is twenty times as fast
            numerals = list(map(_AS_NAN.get, cells, cells))
            values = np.fromiter(map(float, numerals), float, len(cells))
            if self._dot_is_decimal and not np.isinf(values).any():
                return numerals, values
        spelt: dict[str | None, str] = {None: "nan"}
        texts, mark = self.texts(name), self._decimal_mark(name)
        for row, text in enumerate(texts):
            if text is not None and text not in spelt:
                spelt[text] = self._numeral(text, mark, row, name)
        numerals = list(map(spelt.__getitem__, texts))
        return numerals, np.array(numerals, float)

    def _numeral(self, cell: str, usual_mark: str | None, row: int, name: str) -> str:
        plain = normalize("NFKC", cell).removesuffix("%" if "%" in name else "").strip()
        marks = _marks_that_fit(plain)
        if len(marks) > 1 and "," in plain and usual_mark is None:
            raise self.error(
                row,
                f"the comma in {name} {cell!r} may mark decimals or "
                f"thousands; write {plain.replace(',', '.')} or {plain.replace(',', '')}",
            )
        if marks:
            mark = marks[0] if len(marks) == 1 else usual_mark or "."
            numeral = plain.replace(_OTHER_MARK[mark], "").replace(" ", "").replace(",", ".")
            with suppress(ValueError):  # no digits
                if math.isfinite(float(numeral)):
                    return numeral
        raise self.error(row, f"{name} is {cell[:40]!r}, which is not a number")


def _shows(mark: str, columns: Sequence[str]) -> bool:
    """Whether some cell can only be read with this decimal mark, as 0,5 can and 1,502 cannot."""
    cells = (cell for column in columns if mark in column for cell in set(column.split(_END)))
    return any(mark in cell and _marks_that_fit(cell.strip()) == [mark] for cell in cells)


def _marks_that_fit(cell: str) -> list[str]:
    return [mark for mark, number in _NUMBER.items() if number.fullmatch(cell)]


def read_table(path: str | Path, known: Sequence[str]) -> Table:
    """The table whose header is the first row that names any of the `known` columns."""
    path = Path(path)
    text = _read_text(path)
    header_line, separator, header = _find_header(path, text[:_HEAD_CHARACTERS], known)
    width, lines = len(header), []

    def rows() -> Iterator[list[str]]:
        for line, cells in _records(path, text, separator):
            if line <= header_line:
                continue
            if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                count = len(_without_empty_end(cells))
                raise ValueError(f"{path}, line {line}: the row has {count} cells, but the header {width}")
            lines.append(line)
            yield cells

    unread, chunks = rows(), [[""] * width]
    while chunk := list(islice(unread, _CHUNK_ROWS)):
        chunks.append([_END.join(cells) + _END for cells in islice(zip(*chunk, strict=False), width)])
    return Table(path, header, ["".join(parts) for parts in zip(*chunks, strict=True)], lines)


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a CSV file")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: the text is not UTF-8; save the file as CSV UTF-8") from None
    if _END in text:
        line = text.count("\n", 0, text.index(_END)) + 1
        raise ValueError(f"{path}, line {line}: there is a zero byte, so the file is damaged or not UTF-8")
    return text


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row that is not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}; is a quote left open?") from None


def _find_header(path: Path, text: str, known: Sequence[str]) -> tuple[int, str, list[str]]:
    keys = {column_key(name) for name in known}
    found = [
        (line, separator, _without_empty_end(cells))
        for separator in _SEPARATORS
        for line, cells in islice(_records(path, text, separator), _MAX_TITLE_ROWS + 1)
        if keys.intersection(map(column_key, cells))
    ]
    if not found:
        cause = f"no header row names {' or '.join(known[:3])}" if text.strip() else "the file is empty"
        raise ValueError(f"{path}: {cause}")
    # A title may be one of the known names, but it has fewer cells than the header.
    return min(found, key=lambda header: (len(header[2]) == 1, header[0], -len(header[2])))


def _without_empty_end(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    return cells[: max(at for at, cell in enumerate(cells) if cell) + 1]


def write_table(
    path: Path,
    rows: Iterable[Iterable[object]],
    *,
    quote_all: bool = False,
    line_end: Literal["\n", "\r\n"] = "\r\n",
) -> None:
    """Writes rows, the header first, to a new file. Text that would be a formula gets a `'` in front."""
    with path.open("x", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL, lineterminator=line_end
        )
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    # A lone dash, which msKPP writes for "none", is text to a spreadsheet.
    if isinstance(cell, str) and cell != "-" and cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return "'" + cell
    return cell
