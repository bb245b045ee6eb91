"""A piece that is too slow to hold up a first paint."""

from collections.abc import Callable
from functools import cached_property
from html import escape
from typing import Any

from msot_jupyter.views.pieces.html import notice
from msot_jupyter.views.view import View


def widget_or_failure(make: Callable[[], View]) -> Any:
    """For callbacks: a traceback there goes only to the log, and would leave a blank."""
    try:
        return make().widget
    except Exception as error:  # noqa: BLE001 - it is shown instead
        return notice(f"This view failed: {type(error).__name__}: {error}", warning=True).widget


class Deferred(View):
    """Live, it says `pending` until the browser has laid it out, and only then makes its view."""

    def __init__(self, make: Callable[[], View], pending: str) -> None:
        self._make, self._pending = make, pending

    @cached_property
    def view(self) -> View:
        return self._make()

    def build(self) -> Any:
        import ipywidgets

        from msot_jupyter.views.pieces.panel import Panel

        waiting = Panel(html=f'<div class="msot-muted">{escape(self._pending)}</div>', report_shown=True)
        waiting.observe(lambda _: self.fill(), "shown")
        return ipywidgets.Box([waiting]).add_class("msot-stack")

    def fill(self) -> None:
        """Replaces the pending text with the view, if that is still to do."""
        if self.is_live and len(self.widget.children) == 1:
            self.widget.children += (widget_or_failure(lambda: self.view),)
            self.widget.children[0].html = ""

    def still(self) -> str:
        return self.view.still()

    def fragment(self) -> str:
        return self.view.fragment()

    def text(self) -> str:
        return self.view.text()
