"""Frees a cell's widgets when the cell is run again or deleted. ipywidgets would keep them for ever."""

from collections.abc import Iterable, Iterator
from typing import Any

from IPython.core.getipython import get_ipython

# Some front ends do not say which cell is running. There, only this many of the latest views stay live.
MAX_WITHOUT_CELL = 50

# The root widgets that each cell shows, oldest first.
_held: dict[str | None, list[Any]] = {}


def running_cell() -> str | None:
    """The id of the notebook cell that is running. None in a widget's callback and outside a notebook."""
    cell: str | None = _request().get("cellId")
    return cell


def replaced_cells() -> list[str]:
    """The ids of the running cell, and of those that have been deleted since the last one ran."""
    return list(filter(None, [running_cell(), *_request().get("deletedCells", ())]))


def hold(widget: Any) -> None:
    """Keeps a widget until the running cell is run again or deleted."""
    shell = get_ipython()
    if shell is not None and _free_replaced not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _free_replaced)
    cell = running_cell()
    widgets = _held.setdefault(cell, [])
    if widget not in widgets:
        widgets.append(widget)
    if cell is None and len(widgets) > MAX_WITHOUT_CELL:
        discard(widgets[0])


def discard(*widgets: Any) -> None:
    """Closes widgets with their children, layouts, scales and marks, sparing what another output shows."""
    for cell, held in list(_held.items()):
        _held[cell] = [widget for widget in held if widget not in widgets and widget.comm is not None]
        if not _held[cell]:
            del _held[cell]
    _close(widgets)


def _request() -> dict[str, Any]:
    return getattr(get_ipython(), "parent_header", {}).get("metadata") or {}


def _free_replaced(_info: object) -> None:
    _close([widget for cell in replaced_cells() for widget in _held.pop(cell, ())])


def _close(roots: Iterable[Any]) -> None:
    pending = list(roots)
    if not pending:
        return
    shown = {id(box) for held in _held.values() for root in held for box in _boxed(root)}
    while pending:
        widget = pending.pop()
        if widget.comm is not None and id(widget) not in shown:
            pending.extend(_widgets_in([getattr(widget, key) for key in widget.keys]))
            widget.close()


def _boxed(widget: Any) -> Iterator[Any]:
    if widget.comm is not None:
        yield widget
        for child in getattr(widget, "children", ()):
            yield from _boxed(child)


def _widgets_in(value: Any) -> Iterator[Any]:
    from ipywidgets import Widget

    if isinstance(value, Widget):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _widgets_in(item)
