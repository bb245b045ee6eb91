import time

from playwright.sync_api import expect

from msot_jupyter import read_application
from msot_jupyter.views.progress import QUIET_SECONDS
from tests.application.tables import launch, task, write

ROWS = [launch(90), launch(900, "Mul", "4096,4096"), launch(70, "Custom"), task(30, "Sort", "AI_CPU")]
# Each prediction waits until the test has seen the measured times.
HELD = """
import pathlib, time
from msot_jupyter import ops
predict = ops.predict
def held(*args, **options):
    while not pathlib.Path({go!r}).exists():
        time.sleep(0.05)
    return predict(*args, **options)
ops.predict = held
%load_ext msot_jupyter
"""


def test_predictions_fill_in_and_a_click_opens_a_launch(open_notebook, tmp_path):
    path, go = write(tmp_path / "op_summary.csv", ROWS), tmp_path / "go"
    notebook = open_notebook(HELD.format(go=str(go)), f"%msprof {path} step")
    notebook.start_run_all()
    cell = notebook.cell(1)
    live = cell.locator(".msot-live").first
    rows = live.locator("tr[data-pick]")
    expect(live).to_contain_text("4 shapes still to predict")
    expect(rows).to_have_count(4)
    expect(live.locator(".widget-hprogress")).to_be_visible()
    time.sleep(QUIET_SECONDS)  # after which a bar outside the widget would show
    go.touch()
    expect(live).to_contain_text("Mul has the most")
    expect(live.locator(".msot-plot path.dot")).to_have_count(2)
    expect(live.locator(".widget-hprogress")).to_have_count(0)
    expect(cell.locator(".msot-still")).to_be_attached()
    expect(cell.locator(".msot-still")).to_be_hidden()

    rows.filter(has_text="Mul").click()
    expect(live).to_contain_text("Comparison: aclnnMul")
    live.locator(".msot-plot path.dot").last.click()
    expect(live).to_contain_text("Comparison: aclnnAdd")
    expect(live.locator("tr.msot-picked")).to_contain_text("Add")
    rows.filter(has_text="Custom").click()
    expect(live).to_contain_text("aclnnCustom has no prediction: no model of this operator")

    notebook.reopen()
    expect(cell.locator(".msot-still")).to_contain_text("Mul has the most")
    expect(cell.get_by_alt_text("Measured against predicted")).to_be_visible()


def test_the_page_needs_no_kernel(open_file, tmp_path):
    read_application(write(tmp_path / "op_summary.csv", ROWS)).to_html(tmp_path / "page.html")
    page = open_file(tmp_path / "page.html").page
    expect(page.locator("svg circle")).to_have_count(2)
    page.get_by_role("link", name="Mul").click()
    expect(page.get_by_text("Comparison: aclnnMul · vector")).to_be_in_viewport()
