"""The timeline during Run All, after a reload, in a reopened notebook and in the offline page."""

import re

import pytest
from playwright.sync_api import expect

from msot_jupyter.simulate.run import Run
from msot_jupyter.views.page import page
from msot_jupyter.views.palette import UNIT_COLORS
from msot_jupyter.views.timeline import Timeline, lock_axes
from tests.browser.timeline_steps import Shown
from tests.views.traces import MARKUP, pipeline

MODEL = """
%%kpp add
N, TILE, CORES = 1 << 29, 1024, 32
gm_x, gm_z = (Tensor("GM", "FP16", [N], "ND") for _ in range(2))
for core in each_core(CORES, "AIV"):
    x, z = (Tensor("UB", buffers=2) for _ in range(2))
    for i in each_tile(10_500):
        at = (i * CORES + core) * TILE
        x.load(gm_x[at : at + TILE])
        gm_z[at : at + TILE].load(vadd(x, x, z)()[0])
"""
# The add waits for its input or for its output's buffer, whichever transfer is the slower.
STALL = re.compile(r"Waited [\d,]+ cycles for line (8's load on AIV0 · MTE2|9's store on AIV0 · MTE3)")
WAIT_FOR_FILE = "import os, time\nwhile not os.path.exists('go on'):\n    time.sleep(0.05)"


def test_a_million_instructions_paint_in_run_all_and_survive_reload_and_reopening(open_notebook):
    notebook = open_notebook("%load_ext msot_jupyter", MODEL, WAIT_FOR_FILE)
    cell = notebook.cell(1)
    notebook.start_run_all()
    expect(cell.locator(".msot-timeline[data-ready]")).to_be_visible()
    (notebook.path.parent / "go on").touch()
    still = cell.get_by_alt_text("1,008,000 instructions on 32 cores")

    for _ in range(2):
        shown = Shown(cell)
        shown.click("VECTOR", shown.window[1] / 2)
        expect(shown.detail.locator(".tl-why")).to_contain_text(STALL)
        expect(still).to_be_hidden()
        notebook.reload()
    Shown(cell)
    assert notebook.path.stat().st_size < 300_000
    notebook.assert_no_errors()

    notebook.reopen()
    expect(still).to_be_visible()
    assert still.evaluate("picture => picture.naturalWidth") == 960
    expect(cell.get_by_text("model not found")).to_be_hidden()
    notebook.assert_no_errors()


def test_the_offline_page_is_live_on_a_narrow_hidpi_screen(open_file, tmp_path):
    short, long = Timeline(Run(pipeline(2, 1))), Timeline(Run(pipeline(4, 600)))
    lock_axes(short, long)
    path = tmp_path / "page.html"
    path.write_text(page(MARKUP, [("Short", short), ("Long", long)]), "utf-8")
    tab = open_file(path, width=420, height=1400, scale=2)
    first, second = Shown(tab.page), Shown(tab.page, 1)

    expect(tab.page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 420
    assert first.canvas.evaluate("canvas => canvas.width / canvas.clientWidth") == 2
    assert first.color("MTE2", 0.4) == UNIT_COLORS["MTE2"]
    second.click("MTE3", 2)
    expect(second.detail).to_contain_text("Waited 0.6 µs for line 4's VADD")
    second.press("Shift+Z")
    assert first.window == second.window == pytest.approx([1.76, 2.24])
    tab.page.emulate_media(color_scheme="dark")
    first.expect_color("#1e1f22", "MTE2", 1.9)


def test_the_offline_page_keeps_a_picture_where_scripts_are_blocked(open_file, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(page("page", [("", Timeline(Run(pipeline())))]), "utf-8")
    blocked, allowed = (open_file(path, java_script_enabled=enabled).page for enabled in (False, True))
    expect(blocked.get_by_alt_text("Timeline of pipeline")).to_be_visible()
    Shown(allowed)
    expect(allowed.get_by_alt_text("Timeline of pipeline")).to_have_count(0)
