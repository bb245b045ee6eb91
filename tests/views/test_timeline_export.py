import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter

CELL = """%%kpp add --quiet
x = Tensor("UB")
x.load(Tensor("GM", "FP16", [1024], "ND"))
"""


def test_two_runs_give_the_same_outputs_and_nbconvert_shows_the_still(tmp_path):
    sources = ["%load_ext msot_jupyter", CELL, "add.timeline()", CELL, "add.timeline()"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    (widget, still), (other_widget, other_still) = (notebook.cells[at].outputs for at in (2, 4))
    assert widget.data["text/plain"] == other_widget.data["text/plain"] == ""
    assert still == other_still
    assert 'alt="Timeline of add: 1 instruction on 1 core' in HTMLExporter().from_notebook_node(notebook)[0]
