"""%%ascendc in JupyterLab."""

from pathlib import Path

from playwright.sync_api import expect

ADD = (Path(__file__).parents[1] / "ascendc" / "add.asc").read_text()
SET_UP = """
%load_ext msot_jupyter
import numpy as np
x, z = np.ones((2, 8192), np.float32)
"""


def test_a_pasted_kernel_gives_values_and_a_report_on_its_own_lines(show, notebook):
    notebook.edit(1, "%%ascendc\n" + ADD.replace("inY.EnQue(yLocal);", ""))
    notebook.run(1)
    report = show("add_custom[4](x, x, z, x.size)", at=2)
    expect(report.get_by_role("alert").first).to_contain_text("DeQue finds")
    report.locator(".lm-TabBar-tab", has_text="Source").click()
    expect(report.locator(".widget-tab-contents > :visible")).to_contain_text("Add(sum, a, b, TILE);")
    assert notebook.python("print(z.min())").strip() == "2.0"
