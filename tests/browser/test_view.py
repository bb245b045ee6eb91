from playwright.sync_api import expect

DEFINE = """
import ipywidgets
from msot_jupyter.views.view import View, picture

class Greeting(View):
    def build(self):
        return ipywidgets.VBox([ipywidgets.Button(description="live")])
    def still(self):
        return picture('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"/>', "still")
    def text(self):
        return "text"
"""
COUNT = "print(len(ipywidgets.Widget.get_manager_state()['state']))"


def test_a_view_is_live_once_and_still_when_reopened(open_notebook):
    notebook = open_notebook(DEFINE, "greeting = Greeting(); greeting", "Greeting()")
    notebook.run(0)
    cell = notebook.run(1)
    expect(cell.get_by_role("button", name="live")).to_be_visible()
    expect(cell.get_by_alt_text("still")).to_be_hidden()
    one_view = notebook.python(COUNT)

    notebook.run(2)
    assert notebook.python(COUNT) != one_view
    notebook.command("notebook:delete-cell")
    notebook.run(1)
    assert notebook.python(COUNT) == one_view

    notebook.reload()
    expect(cell.get_by_role("button", name="live")).to_be_visible()
    notebook.python("greeting.close()")
    expect(cell.get_by_alt_text("still")).to_be_visible()
    notebook.assert_no_errors()

    notebook.reopen()
    expect(cell.get_by_alt_text("still")).to_be_visible()
    expect(cell.get_by_text("model not found")).to_be_hidden()
    notebook.assert_no_errors("model not found")
