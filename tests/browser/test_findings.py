"""The banner and the Findings tab in JupyterLab."""

from playwright.sync_api import expect

from tests.browser.timeline_steps import Shown
from tests.findings.models import MISSING_FLAG

SET_UP = """
%load_ext msot_jupyter
from msot_jupyter import Tensor
gm = lambda *size: Tensor("GM", "FP16", list(size), "ND")
"""
WRONG_MEMORY = 'vexp(gm(64), Tensor("UB"))()\n'


def test_an_error_shows_unasked_and_a_click_finds_it_in_the_timeline(show, notebook):
    report = show("%%kpp model --sync manual" + MISSING_FLAG.format(tiles=40))
    expect(report.get_by_role("alert")).to_contain_text("from PIPE-MTE3 to PIPE-MTE2 before line 5")
    report.locator(".lm-TabBar-tab", has_text="Findings").click()
    tab = report.locator(".widget-tab-contents > :visible")
    timeline, row = Shown(tab), tab.locator(".msot-findings tbody tr")
    expect(row).to_contain_text("line 8: target[i].load(x)")
    whole = timeline.root.get_attribute("data-window")
    row.click()
    expect(timeline.root).not_to_have_attribute("data-window", whole)
    expect(timeline.detail).to_contain_text("x.load(source[i])")
    pair = "model.events[3:5]"
    first, last = map(float, notebook.python(f"print({pair}.start_us.min(), {pair}.end_us.max())").split())
    start, end = timeline.window
    assert start <= first < last <= end < float(whole.partition(",")[2])
    row.click()
    expect(timeline.root).to_have_attribute("data-window", whole)


def test_a_sound_model_says_so(show):
    report = show("%%kpp model" + MISSING_FLAG.format(tiles=4))
    expect(report).to_contain_text("No findings")
    expect(report.get_by_role("alert")).to_have_count(0)


def test_a_large_model_fills_in_after_the_first_paint(show, notebook):
    report = show("%%kpp model --sync manual" + MISSING_FLAG.format(tiles=30_000) + WRONG_MEMORY)
    alerts = report.get_by_role("alert")
    expect(alerts).to_contain_text(["the vector unit reaches only UB", "WAR race on x"])
    expect(report).not_to_contain_text("Pending")
    still = notebook.outputs(1)[-1]["data"]["text/html"]
    assert "the vector unit reaches only UB" in still
    assert "Only capacity and operands are checked" in still
    report.locator(".lm-TabBar-tab", has_text="Findings").click()
    expect(report.locator(".msot-findings tbody tr")).to_have_count(2)
