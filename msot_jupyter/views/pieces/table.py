"""Rows as an HTML table."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

from msot_jupyter.views.pieces.html import Html, heading_html, sentence_html
from msot_jupyter.views.pieces.numbers import MISSING, any_value

MOST_ROWS = 200


class Markup(str):
    """What a column's `show` returns when it has made HTML, with users' text escaped."""


class Column(NamedTuple):
    heading: str
    value: str | Callable[[Any], Any]  # a field of the row, or a function of it. None is a missing figure
    show: Callable[[Any], str] = any_value
    bar: bool = False  # draws the value, from 0 to 1, behind its text
    prose: bool = False  # it wraps, and what is between backticks is code

    def of(self, row: Any) -> Any:
        return getattr(row, self.value) if isinstance(self.value, str) else self.value(row)


def table(
    title: str, rows: Sequence[Any], columns: Sequence[Column], hint: str = "", *, pick: bool = False
) -> Html:
    """A column that has no figure in any row is left out. With `pick`, a click picks a row by its text."""
    shown = []
    for column in columns:
        values = [column.of(row) for row in rows[:MOST_ROWS]]
        if any(value not in (None, "") for value in values):
            shown.append((column, values))
    if not shown:
        return Html("")
    numeric = [any(isinstance(value, int | float) for value in values) for _, values in shown]
    headings = "".join(
        f"<th{_align(right)}>{escape(column.heading)}</th>"
        for (column, _), right in zip(shown, numeric, strict=True)
    )
    cells = [
        [cell_html(column, value, right) for value in values]
        for (column, values), right in zip(shown, numeric, strict=True)
    ]
    marks = [f' data-pick="{escape(str(row))}" tabindex="0"' if pick else "" for row in rows[:MOST_ROWS]]
    body = "".join(f"<tr{mark}>{''.join(row)}</tr>" for mark, *row in zip(marks, *cells, strict=True))
    if len(rows) > MOST_ROWS:
        hint = "; ".join(filter(None, [hint, f"the first {MOST_ROWS} of {len(rows):,} rows"]))
    html = (
        f'<div>{heading_html(title, hint)}<div class="msot-scroll"><table class="msot-table msot-sortable">'
        f"<thead><tr>{headings}</tr></thead><tbody>{body}</tbody></table></div></div>"
    )
    texts = [[column.heading, *(_text(column, value) for value in values)] for column, values in shown]
    return Html(html, "\n".join(filter(None, [title, *_aligned(texts, numeric)])))


def _align(right: bool) -> str:
    return ' class="msot-number"' * right


def _text(column: Column, value: Any) -> str:
    return MISSING if value is None else column.show(value)


def cell_html(column: Column, value: Any, right: bool = True) -> str:
    text = _text(column, value)
    if column.prose:
        return f'<td class="msot-words">{sentence_html(text)}</td>'
    attributes = _align(right)
    if isinstance(value, int | float):
        attributes += f' data-value="{value:.12g}"'
        if column.bar:
            attributes += f' style="--msot-bar:{min(value, 1):.1%}"'
    return f"<td{attributes}>{text if isinstance(text, Markup) else escape(text)}</td>"


def _aligned(columns: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[str]:
    padded = []
    for texts, right in zip(columns, numeric, strict=True):
        if not any(isinstance(text, Markup) for text in texts):
            width = max(map(len, texts))
            padded.append([text.rjust(width) if right else text.ljust(width) for text in texts])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
