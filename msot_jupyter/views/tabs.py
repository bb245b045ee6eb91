"""Tabs whose views are made and built when they are first opened."""

from collections.abc import Callable, Mapping
from typing import Any

from msot_jupyter.views.pieces.deferred import widget_or_failure
from msot_jupyter.views.view import View


class Tabs(View):
    def __init__(self, makers: Mapping[str, Callable[[], View]], first: str | None = None) -> None:
        self.titles = list(makers)
        self.current = first or self.titles[0]
        self._makers = makers
        self._views: dict[str, View] = {}

    def __getitem__(self, title: str) -> View:
        if title not in self._makers:
            raise KeyError(f"there is no tab {title!r}; the tabs are {', '.join(self.titles)}")
        if title not in self._views:
            self._views[title] = self._makers[title]()
        return self._views[title]

    def open(self, title: str) -> None:
        self[title]  # refuses an unknown title
        self.current = title
        if self.is_live:
            self.widget.selected_index = self.titles.index(title)

    def build(self) -> Any:
        import ipywidgets

        holders = [ipywidgets.Box().add_class("msot-stack") for _ in self.titles]
        first = self.titles.index(self.current)
        holders[first].children = [self[self.current].widget]
        tabs = ipywidgets.Tab(holders, titles=self.titles, selected_index=first).add_class("msot-tabs")
        tabs.observe(
            lambda change: self._fill(holders[change.new], self.titles[change.new]), "selected_index"
        )
        return tabs

    def _fill(self, holder: Any, title: str) -> None:
        self.current = title
        if not holder.children:
            holder.children = [widget_or_failure(lambda: self[title])]

    def still(self) -> str:
        return self[self.current].still()

    def text(self) -> str:
        return self[self.current].text()
