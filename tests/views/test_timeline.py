import gc
import json
import re
import weakref
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import ipywidgets
import numpy as np
import pytest

from msot_jupyter.analysis.scope import within
from msot_jupyter.analysis.throughput import counter_units
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Range, Report, Trace
from msot_jupyter.views.page import page
from msot_jupyter.views.timeline import Timeline, lock_axes
from tests.views.traces import MARKUP, foreign, pipeline


@pytest.fixture
def timeline():
    view = Timeline(Run(pipeline()))
    yield view
    view.close()


def svg_of(view):
    return ElementTree.fromstring(b64decode(re.search('base64,([^"]+)', view.still())[1]))


def test_an_area_is_a_dataframe_of_events(timeline):
    timeline.select(1.2, 1.8, cores="AIV1", units=["MTE2", "VECTOR"])
    assert timeline.selection.index.tolist() == [25, 26, 27, 28]
    assert timeline.selection["name"].tolist() == ["MOV-GM_TO_UB", "SET_FLAG", "WAIT_FLAG", "VADD"]
    assert set(timeline.selection["core"]) == {"AIV1"}


def test_a_selection_is_set_from_rows_or_their_numbers(timeline):
    timeline.select(0, 5)
    events = timeline.selection
    assert len(events) == 40
    for adds in events[events["name"] == "VADD"], events["name"] == "VADD", range(3, 40, 5):
        timeline.selection = adds
        assert timeline.selection.equals(events.iloc[3::5])
    timeline.selection = 7
    assert (timeline.row, timeline.selection.index.tolist()) == (7, [7])
    timeline.selection = None
    assert timeline.selection.empty
    assert list(timeline.selection.columns) == list(events.columns)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda t: setattr(t, "window", (2, 1)), "a start and a later end"),
        (lambda t: setattr(t, "window", (0, float("nan"))), "a start and a later end"),
        (lambda t: setattr(t, "row", 40), "no row 40: pipeline has 40 instructions"),
        (lambda t: setattr(t, "selection", [-1]), "no row -1"),
        (lambda t: setattr(t, "selection", "VADD"), "Give rows of profile.events"),
        (lambda t: setattr(t, "markers", [{"name": "x"}]), "needs a time"),
        (lambda t: t.select(0, 1, cores="AIC0"), "no core 'AIC0'. The cores are AIV0, AIV1"),
        (lambda t: t.select(0, 1, units="PIPE-V"), "no unit 'PIPE-V'"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(timeline, act, message):
    timeline.selection = 3
    with pytest.raises((ValueError, TypeError), match=message):
        act(timeline)
    assert (timeline.row, timeline.window) == (3, (0, 4.2))


def test_a_trace_without_a_clock_has_no_cycles():
    with pytest.raises(ValueError, match="does not record its clock"):
        Timeline(Run(foreign(("a", "b", "x", 0, 1)))).time_unit = "cycles"


def test_state_outlives_the_widget(timeline):
    first = timeline.widget
    timeline.jump_to(8)
    timeline.close()
    assert timeline.widget is not first
    assert timeline.widget.slice == first.slice >= 0
    assert timeline.widget.window == timeline.window == pytest.approx((1.206, 2.196))


def test_closing_frees_the_trace_at_once():
    view = Timeline(Run(pipeline()))
    widget, events = view.widget, weakref.ref(view.run.trace.events)
    gc.disable()
    try:
        view.close()
        del view
        assert events() is None
    finally:
        gc.enable()
    assert widget.comm is None


def test_locked_timelines_share_the_longer_span(timeline):
    longer = Timeline(Run(pipeline(tiles=9)))
    lock_axes(timeline, longer)
    assert timeline.window == longer.window == (0, 9.2)
    assert timeline.axis == longer.axis != ""


def test_outputs_are_the_same_on_every_run(timeline):
    again = Timeline(Run(pipeline()))
    assert (timeline.still(), timeline.fragment()) == (again.still(), again.fragment())
    assert repr(timeline) == "Timeline of pipeline: 40 instructions on 2 cores, 4.200 µs"


def test_labels_stay_text():
    view = Timeline(Run(replace(foreign(("<i>\x00", "<u>", MARKUP, 0, 1)), name=MARKUP)))
    assert {"<i> ", "<u>", MARKUP} <= {element.text for element in svg_of(view).iter()}
    assert not re.search("<[biu]>|<img src=x", view.still() + page(MARKUP, [(MARKUP, view)]))


def test_a_million_instructions_add_little_to_a_notebook_even_with_widget_state():
    trace = pipeline(tiles=2800, cores=72)
    events = trace.events
    ragged = np.random.default_rng(0).random(len(events) // 50 + 1).repeat(50)[: len(events)]
    shorter = replace(events, end=events.start + ((events.end - events.start) * ragged).astype(int))
    view = Timeline(Run(replace(trace, events=shorter)))
    state = ipywidgets.Widget.get_manager_state(widgets=[view.widget])
    view.close()
    assert len(view.still()) + len(json.dumps(state, indent=1)) < 240_000


def test_a_run_without_events_says_why():
    assert repr(Timeline(Run(foreign()))) == "file has no instructions to show on a timeline."
    report = Report(missing={"timeline": "Run the <simulator>."})
    view = Timeline(Run(Trace("board", "measured", 5, 1, report=report)))
    assert view.still() == view.fragment()
    for html in (view.widget.html, view.still()):
        assert "has no instructions to show on a timeline. Run the &lt;simulator&gt;." in html
    assert view.selection.empty
    view.close()


def test_a_part_of_a_run_has_only_its_own_counters():
    loads = within(Run(replace(pipeline(), ranges=[Range("in", "", 0, 200, 600)])), "in")
    assert list(counter_units(loads.trace)) == ["GM_TO_TOTAL", "GM_TO_UB"]
