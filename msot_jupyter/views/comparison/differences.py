"""Tables of differences, coloured by what they mean."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from html import escape
from operator import itemgetter
from typing import TYPE_CHECKING

from msot_jupyter.analysis.comparison import Change, Row
from msot_jupyter.views.comparison.style import STYLE
from msot_jupyter.views.pieces.html import Html, heading_html
from msot_jupyter.views.pieces.numbers import MISSING, percent
from msot_jupyter.views.pieces.table import MOST_ROWS, Column, cell_html, table

if TYPE_CHECKING:
    import pandas as pd


def signed(value: float | None, show: Callable[[float], str]) -> str:
    if value is None:
        return MISSING
    size = show(abs(value))
    return show(0) if size == show(0) or size.startswith("<") else "+−"[value < 0] + size


def _difference_cell(change: Change, text: str) -> str:
    meaning = f' data-meaning="{change.meaning}" title="{change.meaning}"' * bool(change.meaning)
    return f'<td class="msot-number"{meaning}>{escape(text)}</td>'


def _table_html(title: str, hint: str, words: Sequence[str], numbers: Sequence[str], body: str) -> str:
    """`words` and `numbers` are the headings of the columns of each kind."""
    headings = [f"<th>{escape(at)}</th>" for at in words]
    headings += [f'<th class="msot-number">{escape(at)}</th>' for at in numbers]
    return (
        f'<div>{STYLE}{heading_html(title, hint)}<div class="msot-scroll">'
        '<table class="msot-table msot-differences">'
        f"<thead><tr>{''.join(headings)}</tr></thead>{body}</table></div></div>"
    )


def difference_table(title: str, rows: Sequence[Row], columns: Sequence[Column], hint: str = "") -> Html:
    """`columns` are those of one run's table, the keys first. See more unfolds both runs' figures."""
    if not rows:
        return Html("")
    is_colored = any(change.meaning for row in rows for change in row.changes.values())
    hints = [hint, "comparison minus baseline", "green is better and red is worse" * is_colored]
    hint = "; ".join(filter(None, [*hints, f"the first {MOST_ROWS} rows" * (len(rows) > MOST_ROWS)]))
    rows, keys = rows[:MOST_ROWS], columns[: len(rows[0].key)]
    figures = [
        (column, [row.changes[str(column.value)] for row in rows])
        for column in columns[len(keys) :]
        if any(row.changes[str(column.value)][:2] != (None, None) for row in rows)
    ]
    groups, texts = [], []
    for at, row in enumerate(rows):
        names = [column.show(name) for column, name in zip(keys, row.key, strict=True)]
        differences = [signed(changes[at].difference, column.show) for column, changes in figures]
        cells = [f"<td>{escape(name)}</td>" for name in names]
        cells += map(_difference_cell, [changes[at] for _, changes in figures], differences)
        lines = [f"<tr>{''.join(cells)}<td><details><summary>See more</summary></details></td></tr>"]
        for side, label in ((1, "Comparison"), (0, "Baseline")):
            own = "".join(
                cell_html(column._replace(bar=False), changes[at][side]) for column, changes in figures
            )
            lines.append(f'<tr class="msot-more"><td colspan="{len(keys)}">{label}</td>{own}<td></td></tr>')
        groups.append(f"<tbody>{''.join(lines)}</tbody>")
        texts.append([*names, *differences])
    words, numbers = [column.heading for column in keys], [column.heading for column, _ in figures]
    html = _table_html(title, hint, words, [*numbers, "Details"], "".join(groups))
    return Html(html, _plain(title, [*words, *numbers], texts))


def side_by_side(title: str, rows: Sequence[tuple[str, Change, Callable[[float], str]]]) -> Html:
    """A row a figure: its label, its Change, and how it is written."""
    lines, texts = [], []
    for label, change, show in rows:
        both = [MISSING if value is None else show(value) for value in change[:2]]
        moved = [signed(change.difference, show), "" if show is percent else signed(change.relative, percent)]
        cells = [f'<td class="msot-number">{escape(text)}</td>' for text in both]
        cells += [_difference_cell(change, text) for text in [*moved, change.meaning]]
        lines.append(f"<tr><td>{escape(label)}</td>{''.join(cells)}</tr>")
        texts.append([label, *both, *moved, change.meaning])
    numbers = ["Baseline", "Comparison", "Difference", "Change", ""]
    html = _table_html(title, "", [""], numbers, f"<tbody>{''.join(lines)}</tbody>")
    return Html(html, _plain(title, ["", *numbers], texts))


def _plain(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return table(title, rows, [Column(name, itemgetter(at)) for at, name in enumerate(headings)]).text()


def metrics_frame(metrics: Mapping[str, Change]) -> pd.DataFrame:
    import pandas as pd

    rows = [(name, change.baseline, change.other, change.difference) for name, change in metrics.items()]
    figures = ["baseline", "other", "difference"]
    return pd.DataFrame(rows, columns=["metric", *figures]).astype(dict.fromkeys(figures, float))


def rows_frame(rows: Sequence[Row]) -> pd.DataFrame:
    """As `metrics_frame`, with metrics such as "MTE2 busy_us"."""
    return metrics_frame(
        {" ".join([*row.key, field]): change for row in rows for field, change in row.changes.items()}
    )
