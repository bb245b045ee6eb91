"""Reads CSV files as tools, people and spreadsheets save them, and writes ones that are safe to open."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal
from unicodedata import normalize

MAX_FILE_BYTES = 256 << 20  # a profile's tables have a row a core, or a row an instruction address

_SEPARATORS = ",;\t"
_MAX_TITLE_ROWS = 20
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "unknown", "-"})
_AS_TOOLS_WRITE = re.compile(r"[0-9]{1,20}(\.[0-9]{4,20})?")  # three decimals could be thousands
_OTHER_MARK = {".": ",", ",": "."}
# A number under each decimal mark, with or without the other mark or a space between its thousands.
_NUMBER = {
    mark: re.compile(rf"[-+]?([1-9]\d{{0,2}}([{other} ]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, other in _OTHER_MARK.items()
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and full-width forms."""
    return "".join(normalize("NFKC", name).split()).casefold()


@dataclass(frozen=True)
class Table:
    """The rows under a header. Columns are looked up by `column_key`; `name in table` tells if one exists."""

    path: Path
    header: Sequence[str]  # as the file spells it
    rows: Sequence[Sequence[str]]  # stripped cells, as many as the header has
    lines: Sequence[int]  # of each row in the file, from 1

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self._keys

    def texts(self, name: str) -> list[str | None]:
        """A column, with None for an empty cell, NA or N/A."""
        found = [at for at, key in enumerate(self._keys) if key == column_key(name)]
        if len(found) != 1:
            raise ValueError(f"{self.path}: {'more than one' if found else 'no'} column is named {name!r}")
        cells = (row[found[0]] for row in self.rows)
        return [None if cell.casefold() in _MISSING else cell for cell in cells]

    def numbers(self, name: str) -> list[float | None]:
        """A column of finite numbers, with None for an empty cell, NA or N/A."""
        cells = enumerate(self.texts(name))
        return [None if cell is None else self._number(cell, row, name) for row, cell in cells]

    def error(self, row: int, cause: str) -> ValueError:
        """An error that names the file and the line of a row."""
        return ValueError(f"{self.path}, line {self.lines[row]}: {cause}")

    @cached_property
    def _keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    @cached_property
    def _decimal_marks(self) -> list[str]:
        """Those that some cell leaves no doubt about, as 0,5 does and 1,502 does not."""
        fitting = (_marks_that_fit(cell) for row in self.rows for cell in row if "." in cell or "," in cell)
        return list({marks[0] for marks in fitting if len(marks) == 1})

    def _number(self, cell: str, row: int, name: str) -> float:
        if _AS_TOOLS_WRITE.fullmatch(cell):
            return float(cell)
        plain = normalize("NFKC", cell).removesuffix("%" if "%" in name else "").strip()
        marks = _marks_that_fit(plain)
        if len(marks) > 1 and ("." in plain or "," in plain):
            marks = self._decimal_marks
            if len(marks) != 1 and "." in plain:
                marks = ["."]  # as tools write it
            elif len(marks) != 1:
                raise self.error(
                    row,
                    f"the comma in {name} {cell!r} may mark decimals or "
                    f"thousands; write {plain.replace(',', '.')} or {plain.replace(',', '')}",
                )
        number = math.nan
        if marks:
            with suppress(ValueError):  # no digits
                number = float(plain.replace(_OTHER_MARK[marks[0]], "").replace(" ", "").replace(",", "."))
        if not math.isfinite(number):
            raise self.error(row, f"{name} is {cell[:40]!r}, which is not a number")
        return number


def _marks_that_fit(cell: str) -> list[str]:
    return [mark for mark, number in _NUMBER.items() if number.fullmatch(cell)]


def read_table(path: str | Path, known: Sequence[str]) -> Table:
    """The table whose header is the first row that names any of the `known` columns."""
    path = Path(path)
    text = _read_text(path)
    header_line, separator, header = _find_header(path, text, known)
    rows, lines = [], []
    for line, cells in _records(path, text, separator):
        if line <= header_line:
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            count = len(_without_empty_end(cells))
            raise ValueError(f"{path}, line {line}: the row has {count} cells, but the header {len(header)}")
        rows.append(cells[: len(header)])
        lines.append(line)
    return Table(path, header, rows, lines)


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a CSV file")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: the text is not UTF-8; save the file as CSV UTF-8") from None


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the stripped cells of each row that is not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}; is a quote left open?") from None


def _find_header(path: Path, text: str, known: Sequence[str]) -> tuple[int, str, list[str]]:
    keys = {column_key(name) for name in known}
    found = [
        (line, separator, _without_empty_end(cells))
        for separator in _SEPARATORS
        for _, (line, cells) in zip(range(_MAX_TITLE_ROWS + 1), _records(path, text, separator), strict=False)
        if keys.intersection(map(column_key, cells))
    ]
    if not found:
        cause = f"no header row names {' or '.join(known[:3])}" if text.strip() else "the file is empty"
        raise ValueError(f"{path}: {cause}")
    # A title may be one of the known names, but it has fewer cells than the header.
    return min(found, key=lambda header: (len(header[2]) == 1, header[0], -len(header[2])))


def _without_empty_end(cells: list[str]) -> list[str]:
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
