from types import SimpleNamespace

import bqplot
import ipywidgets
import pytest
from IPython.core.events import EventManager, available_events

from msot_jupyter.views import lifetime
from msot_jupyter.views.view import View


class Box(View):
    def __init__(self, *inner):
        self.inner = inner

    def build(self):
        scales = {"x": bqplot.LinearScale(), "y": bqplot.LinearScale()}
        figure = bqplot.Figure(marks=[bqplot.Lines(scales=scales, tooltip=ipywidgets.HTML())])
        return ipywidgets.VBox([figure, *(view.widget for view in self.inner)])

    def still(self):
        return "still"

    def text(self):
        return "text"


def open_widgets():
    return set(ipywidgets.Widget.get_manager_state()["state"])


@pytest.fixture
def run_cell(monkeypatch):
    """Starts a cell as a kernel would."""
    shell = SimpleNamespace(events=EventManager(None, available_events))
    monkeypatch.setattr(lifetime, "get_ipython", lambda: shell)
    monkeypatch.setattr(lifetime, "_held", {})

    def start(cell, deleted=()):
        shell.parent_header = {"metadata": {"cellId": cell, "deletedCells": deleted}}
        shell.events.trigger("pre_run_cell", None)

    return start


def test_a_rerun_frees_every_part_even_those_added_later(run_cell):
    before = open_widgets()
    run_cell("a")
    outer = Box().widget
    run_cell(None)  # as when a tab is clicked
    outer.children += (Box().widget,)
    run_cell("b")
    assert outer.comm is not None
    run_cell("a")
    assert open_widgets() <= before


def test_a_view_lives_while_any_cell_shows_it(run_cell):
    shared = Box()
    run_cell("a")
    lifetime.hold(shared.widget)
    run_cell("b")
    lifetime.hold(Box(shared).widget)
    run_cell("a")
    assert shared.is_live
    run_cell("c", deleted=["b"])
    assert not shared.is_live
    assert shared.widget.comm is not None
    shared.close()


def test_without_cell_ids_only_the_latest_views_live(run_cell, monkeypatch):
    monkeypatch.setattr(lifetime, "MAX_WITHOUT_CELL", 2)
    views = [Box() for _ in range(3)]
    for view in views:
        run_cell(None)
        lifetime.hold(view.widget)
    assert [view.is_live for view in views] == [False, True, True]
    for view in views:
        view.close()
