"""What both views of an application are: a list of shapes, and under it the one that was clicked."""

from abc import abstractmethod
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, cast

import pandas as pd

from msot_jupyter.analysis.application.shapes import shapes_text
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.comparison import Comparison
from msot_jupyter.views.page import page
from msot_jupyter.views.page_file import write_page
from msot_jupyter.views.pieces.deferred import widget_or_failure
from msot_jupyter.views.pieces.html import Html, Stack, notice, sentence_html, styled
from msot_jupyter.views.pieces.table import MOST_ROWS, Column, table
from msot_jupyter.views.report import Report
from msot_jupyter.views.view import View

ROWS_IN_TEXT = 12
_DETAILS_ON_A_PAGE = 5


class Overview(View):
    """`chosen` is the number of the shape whose launch is shown, and `choose` changes it."""

    chosen: int | None = None
    _details: View = Html("")

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def pieces(self, most_rows: int) -> list[View]:
        """All that comes before the details. The last is the table of shapes, whose rows can be picked."""

    @property
    @abstractmethod
    def shapes(self) -> pd.DataFrame:
        """In the order of the table, by their numbers."""

    @abstractmethod
    def details(self, number: int) -> View: ...

    def choose(self, number: int | None) -> None:
        """As a click on a shape does."""
        if number != self.chosen:
            self.chosen = number
            if self.is_live:
                self._show_details()

    def build(self) -> Any:
        import ipywidgets

        self._top = Stack([])
        self._boxes = [ipywidgets.Box().add_class("msot-stack") for _ in range(2)]
        self.show_pieces()
        self._show_details()
        return ipywidgets.Box(self._boxes).add_class("msot-stack")

    def show_pieces(self) -> None:
        old, self._top = self._top, Stack(self.pieces(MOST_ROWS))
        self._boxes[0].children = [self._top.widget]
        self._picker = self._top.views[-1].widget
        self._mark_chosen()
        self._picker.observe(lambda change: self.choose(int(change.new) if change.new else None), "picked")
        old.close()

    def _mark_chosen(self) -> None:
        self._picker.picked = "" if self.chosen is None else str(self.chosen)

    def _show_details(self) -> None:
        def make() -> View:
            self._details = Html("") if self.chosen is None else self.details(self.chosen)
            return self._details

        old = self._details
        self._mark_chosen()
        self._boxes[1].children = [widget_or_failure(make)]
        old.close()

    def still(self) -> str:
        return styled(Stack(self.pieces(ROWS_IN_TEXT)).still())

    def text(self) -> str:
        return Stack(self.pieces(ROWS_IN_TEXT)).text()

    def to_html(self, path: str | Path) -> None:
        """Writes one page with the tables and the first shapes' launches. It needs no kernel or network."""
        views: list[tuple[str, View]] = [("", Html(styled(Stack(self.pieces(MOST_ROWS)).fragment())))]
        for number, shape in self.shapes.head(_DETAILS_ON_A_PAGE).iterrows():
            details = self.details(cast(int, number))
            views.append((f"{shape.op_type} {shapes_text(shape)}", Html(styled(details.still()))))
        write_page(path, page(self.title, views))


def summary(name: str, headline: str, lines: Sequence[str]) -> Html:
    muted = "".join(f'<div class="msot-muted">{sentence_html(line)}</div>' for line in lines if line)
    title = f"<b>{escape(name)}</b> · " * bool(name)
    text = "\n  ".join(filter(None, [f"{name}: " * bool(name) + headline, *lines]))
    return Html(f'<div class="msot-summary">{title}{escape(headline)}{muted}</div>', text)


class _Row:
    """A row of a DataFrame as `table` takes it: None for a missing figure, and its index as its text."""

    def __init__(self, index: object, fields: dict[Any, Any]) -> None:
        self._index = index
        vars(self).update({name: None if pd.isna(value) else value for name, value in fields.items()})

    def __str__(self) -> str:
        return str(self._index)


def frame_table(
    title: str,
    frame: pd.DataFrame,
    columns: Sequence[Column],
    most_rows: int,
    *,
    hint: str = "",
    pick: bool = False,
) -> Html:
    rows = [_Row(index, fields) for index, fields in frame.head(most_rows).to_dict("index").items()]
    if len(frame) > most_rows:
        title += f", the first {most_rows} of {len(frame):,}"
    return table(title, rows, columns, hint if most_rows == MOST_ROWS else "", pick=pick)


def side_by_side(baseline: Run, other: Run) -> View:
    """The usual comparison. Where one is a mix kernel and the other is not, each has its own views."""
    try:
        return Comparison(baseline, other)
    except ValueError as error:
        return Stack([notice(f"Not compared: {error}"), Report(other), Report(baseline)])
