import re
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.analysis.memory import memory_load
from msot_jupyter.analysis.roofline import roofline_points
from msot_jupyter.views.pieces.bar_chart import Bar, BarChart
from msot_jupyter.views.pieces.deferred import Deferred
from msot_jupyter.views.pieces.html import legend_html, notice
from msot_jupyter.views.pieces.memory_diagram import MemoryDiagram
from msot_jupyter.views.pieces.numbers import byte_size, percent, significant
from msot_jupyter.views.pieces.plot import linear_axis, log_axis
from msot_jupyter.views.pieces.roofline_chart import roofline_chart
from msot_jupyter.views.pieces.svg import HEAT
from msot_jupyter.views.pieces.table import MOST_ROWS, Column, table
from tests.analysis.synthetic import LOAD, VADD, run_of, serial_add

positive = st.floats(1e-6, 1e9)


def test_numbers():
    assert [significant(at) for at in (0, 8.0, 1 / 6, 12345.6, 1.28e-5)] == [
        "0",
        "8",
        "0.1667",
        "12,346",
        "0.0000128",
    ]
    assert [byte_size(at) for at in (0, 1023, 1024, 3 << 19)] == ["0 B", "1,023 B", "1 KiB", "1.5 MiB"]
    assert [percent(at) for at in (0, 1e-5, 0.5)] == ["0.0%", "<0.1%", "50.0%"]


@given(st.lists(positive, min_size=1))
def test_axes_hold_their_values_with_few_ticks(values):
    for axis in (log_axis("", values), linear_axis("", max(values))):
        assert all(0 < axis.place(value) <= 1 for value in values)
        assert 2 <= len(axis.ticks) <= 7


def test_a_still_bar_has_its_length():
    chart = BarChart("", [Bar("a", [0.5, 0.25], "", "tip")], [("new", "red"), ("old", "green")], paired=True)
    new, old = (
        float(width) for width in re.findall(r'width="([\d.]+)" [^>]*fill:(?:red|green)', chart.svg())
    )
    ticks = [float(x) for x in re.findall(r'points="([\d.]+),', chart.svg())]
    assert (new, old) == pytest.approx(((ticks[-1] - ticks[0]) / 2, (ticks[-1] - ticks[0]) / 4), abs=0.2)


def test_a_roofline_of_two_runs_has_both_points_and_an_arrow():
    def points(cycles):
        run = run_of([(0, LOAD, 0, 10), (0, VADD, 10, cycles)])
        return [point for point in roofline_points(run) if point.name == "GM to UB"]

    alone, paired = (roofline_chart("", points(20), baseline).svg() for baseline in ((), points(2000)))
    assert (alone.count("<circle"), paired.count("<circle")) == (1, 2)
    assert "GM to UB (baseline)" in paired
    heads = [len(re.findall(r'<polyline [^>]*fill-opacity="1"', svg)) for svg in (alone, paired)]
    assert heads == [0, 1]


def test_the_diagram_colours_by_share_of_peak_and_brackets_the_baseline():
    near_peak = run_of([(0, LOAD._replace(bytes=22_000), 0, 100)])
    svg = MemoryDiagram(memory_load(near_peak), "Bytes", memory_load(serial_add())).svg
    arrow = re.search(r'<g data-path="GM_TO_UB">.*?</g>', svg, re.DOTALL)[0]
    assert ">21.5 KiB (2 KiB)<" in arrow
    assert HEAT[-1] in arrow
    assert ">– (1 KiB)<" in svg


def test_a_table_drops_empty_columns_and_says_when_it_is_cut():
    shown = table("T", range(MOST_ROWS + 1), [Column("n", int), Column("nothing", lambda _: None)]).still()
    assert "nothing" not in shown
    assert shown.count("<td") == MOST_ROWS
    assert f"the first {MOST_ROWS} of {MOST_ROWS + 1} rows" in shown


@pytest.mark.parametrize(("divisor", "expected"), [(1, "1.0"), (0, "This view failed: ZeroDivisionError")])
def test_a_deferred_view_is_made_once_shown_and_a_failure_is_not_a_blank(divisor, expected):
    box = Deferred(lambda: notice(str(1 / divisor)), "Wait").widget
    (waiting,) = box.children
    waiting.shown = True
    assert expected in box.children[-1].html


def test_a_legend_keeps_its_colours_and_spaces_without_styles():
    html = legend_html([("reads", "#0072b2"), ("writes", "#e69f00")])
    assert re.sub("<[^>]*>", "", html).split() == ["reads", "writes"]
    first, second = (b64decode(image) for image in re.findall('base64,([^"]+)', html))
    assert b"#0072b2" in first
    assert b"#e69f00" in second


def test_a_hint_and_a_count_of_rows_do_not_run_together():
    shown = table("T", range(MOST_ROWS + 1), [Column("n", int)], "all cores together").still()
    assert "all cores together; the first" in shown
