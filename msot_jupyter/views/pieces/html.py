"""Pieces that are plain HTML."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from msot_jupyter.views.assets import asset
from msot_jupyter.views.pieces import svg
from msot_jupyter.views.view import View, image_source, picture


def styled(html: str) -> str:
    """For a still or a page, which have no widget to bring the styles."""
    return f'<style>{asset("pieces/pieces.css")}</style><div class="msot-stack">{html}</div>'


class Html(View):
    """`html` must have its users' text escaped already."""

    def __init__(self, html: str, text: str = "") -> None:
        self._html, self._text = html, text

    def build(self) -> Any:
        from msot_jupyter.views.pieces.panel import Panel

        return Panel(html=self._html)

    def still(self) -> str:
        return self._html

    def fragment(self) -> str:
        return self._html

    def text(self) -> str:
        return self._text


class Drawing(Html):
    """A titled SVG document. Its tips show only where it is inline."""

    def __init__(self, title: str, hint: str, document: str) -> None:
        self.title, self.svg, self._header = title, document, heading_html(title, hint)
        super().__init__(f'<div class="msot-drawing">{self._header}{document}</div>')

    def still(self) -> str:
        return f"<div>{self._header}{picture(self.svg, self.title)}</div>"


def heading(title: str, hint: str = "") -> Html:
    return Html(heading_html(title, hint), title)


def heading_html(title: str, hint: str = "") -> str:
    return (
        f'<div class="msot-heading"><b>{escape(title)}</b> <span>{escape(hint)}</span></div>' if title else ""
    )


def sentence_html(text: str) -> str:
    """What is between backticks is code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def notice(*sentences: str, warning: bool = False) -> Html:
    """A strip of advice, or the reason that something is not shown."""
    lines = "".join(f"<div>{sentence_html(sentence)}</div>" for sentence in sentences)
    return Html(f'<div class="msot-notice{" msot-warning" * warning}">{lines}</div>', "\n".join(sentences))


def labelled_values(values: dict[str, str]) -> Html:
    cells = "".join(
        f"<div><dt>{escape(key)}</dt><dd>{escape(text)}</dd></div>" for key, text in values.items()
    )
    text = "\n".join(f"{key}: {text}" for key, text in values.items())
    return Html(f'<dl class="msot-values">{cells}</dl>', text)


def legend_html(entries: Sequence[tuple[str, str]]) -> str:
    """Pairs of a name and a colour."""
    items = (f"<span>{_swatch(color)} {escape(name)}</span>" for name, color in entries)
    return f'<div class="msot-legend">{" ".join(items)}</div>' if entries else ""


def _swatch(color: str) -> str:
    """An image, since GitHub and an untrusted notebook strip styles."""
    return f'<img src="{image_source(svg.swatch(color))}" alt="">'


class Stack(View):
    """Views one under another or, with `across`, side by side as far as they fit."""

    def __init__(self, views: Sequence[View], *, across: bool = False) -> None:
        self.views = views
        self._class = "msot-across" if across else "msot-stack"

    def build(self) -> Any:
        import ipywidgets

        return ipywidgets.Box([view.widget for view in self.views]).add_class(self._class)

    def still(self) -> str:
        return f'<div class="{self._class}">{"".join(view.still() for view in self.views)}</div>'

    def fragment(self) -> str:
        return f'<div class="{self._class}">{"".join(view.fragment() for view in self.views)}</div>'

    def text(self) -> str:
        return "\n".join(filter(None, (view.text() for view in self.views)))
