"""The base of every view."""

from abc import ABC, abstractmethod
from base64 import b64encode
from html import escape
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data

from msot_jupyter.views import lifetime
from msot_jupyter.views.palette import THEME_CSS

# A view is two outputs: the widget, then its still. The widget shows while it has a kernel, and otherwise the
# still. That relies only on the outputs being siblings, since each front end has its own class names.
# The last rule hides JupyterLab's "model not found".
_ONE_OF_TWO_CSS = """
:has(.msot-shown:not(.jupyter-widgets-disconnected)):not(:has(.msot-still)) + * .msot-still,
.msot-shown.jupyter-widgets-disconnected,
.jp-OutputArea-child:not(:has(.msot-live)):has(+ * .msot-still) { display: none !important }
"""


class View(ABC):
    """Something to look at: a widget in a live notebook, a still in a saved one, and text in a terminal.

    Keep state on the view, not on its widget: the widget is closed when the cell that showed it runs
    again, and is built afresh if the view is shown once more.
    """

    _widget: Any = None

    @abstractmethod
    def build(self) -> Any:
        """A new widget. It may hold other views' `widget`s."""

    @abstractmethod
    def still(self) -> str:
        """HTML that needs no kernel and no script, the same on every run. Wrap SVG in `picture`."""

    @abstractmethod
    def text(self) -> str:
        """The view in plain text, the same on every run."""

    def fragment(self) -> str:
        """HTML for the offline page. Unlike the still, it may run scripts."""
        return self.still()

    @property
    def is_live(self) -> bool:
        """Whether the widget has been built and is still open."""
        return self._widget is not None and self._widget.comm is not None

    @property
    def widget(self) -> Any:
        """The ipywidgets widget, built on first use."""
        if not self.is_live:
            self._widget = self.build()
            self._widget.add_class("msot").add_class("msot-live")
            if lifetime.running_cell() is not None:
                lifetime.hold(self._widget)
        return self._widget

    def close(self) -> None:
        """Frees the widget and all its parts. Outputs that showed it fall back to the still."""
        if self.is_live:
            lifetime.discard(self._widget)
        self._widget = None

    def __repr__(self) -> str:
        return self.text()

    def _ipython_display_(self) -> None:
        if getattr(get_ipython(), "kernel", None) is None:
            publish_display_data({"text/plain": self.text()})
            return
        lifetime.hold(self.widget.add_class("msot-shown"))
        publish_display_data(
            {"application/vnd.jupyter.widget-view+json": self.widget.get_view_spec(), "text/plain": ""}
        )
        html = f'<style>{THEME_CSS}{_ONE_OF_TWO_CSS}</style><div class="msot msot-still">{self.still()}</div>'
        publish_display_data({"text/html": html, "text/plain": self.text()})


def picture(svg: str, description: str) -> str:
    """An SVG document as an <img>, which an untrusted notebook shows although it strips inline SVG."""
    return f'<div class="msot-picture"><img src="{image_source(svg)}" alt="{escape(description)}"></div>'


def image_source(svg: str) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
