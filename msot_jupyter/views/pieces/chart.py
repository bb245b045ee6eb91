"""What the bqplot charts share: a title, a legend, and an SVG version for stills and pages."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from msot_jupyter.views.pieces.html import Html, heading_html, legend_html
from msot_jupyter.views.view import View, picture


class Chart(View):
    def __init__(self, title: str, hint: str, legend: Sequence[tuple[str, str]]) -> None:
        self.title = title
        self._header = heading_html(title, hint) + legend_html(legend)

    @abstractmethod
    def figure(self) -> Any:
        """A new bqplot Figure."""

    @abstractmethod
    def svg(self) -> str: ...

    def build(self) -> Any:
        import ipywidgets

        return ipywidgets.VBox([Html(self._header).widget, self.figure()]).add_class("msot-chart")

    def still(self) -> str:
        return f'<div class="msot-chart">{self._header}{picture(self.svg(), self.title)}</div>'

    def fragment(self) -> str:
        return f'<div class="msot-chart">{self._header}{self.svg()}</div>'


def tooltip(field: str) -> dict[str, Any]:
    """A mark's arguments for a tip that shows one of its fields. It works while the kernel is busy."""
    import bqplot

    tip = bqplot.Tooltip(fields=[field], show_labels=False).add_class("msot").add_class("msot-tip")
    return {"tooltip": tip, "tooltip_style": {"opacity": 1}}


def new_figure(marks: Sequence[Any], axes: Sequence[Any], margin: dict[str, float], **layout: str) -> Any:
    import bqplot

    return bqplot.Figure(
        marks=marks, axes=axes, fig_margin=margin, layout=layout, padding_y=0, display_toolbar=False
    )
