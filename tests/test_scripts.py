"""How `msot run` and `msot check` share a command line with the script."""

from pathlib import Path

import pytest

from msot_jupyter.interfaces.cli import main

RACY = """import sys
from msot_jupyter import *
print(sys.argv[1:])
with Chip():
    tile = Tensor("UB")
    tile.load(Tensor("GM", "FP16", [64], "ND"))
    Tensor("GM", "FP16", [64], "ND").load(tile)
"""


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(RACY)


@pytest.mark.parametrize(
    ("line", "status", "passed_on"),
    [
        ("--sync manual model.py", 1, []),
        ("model.py --sync manual", 1, []),
        ("model.py 8 --sync manual --s 2 -v", 1, ["8", "--s", "2", "-v"]),
        ("model.py -- --sync manual", 0, ["--sync", "manual"]),
    ],
)
def test_options_count_on_either_side_of_the_script(line, status, passed_on, capsys):
    assert main(["check", *line.split()]) == status
    assert capsys.readouterr().out.startswith(f"{passed_on}\n")


def test_other_commands_refuse_unknown_arguments(capsys):
    with pytest.raises(SystemExit):
        main(["view", "model.py", "--sync", "manual"])
    assert "unrecognized arguments: --sync" in capsys.readouterr().err


def test_a_notebook_and_a_pasted_cell_are_told_what_to_do(capsys):
    Path("model.ipynb").write_text("{}")
    assert main(["run", "model.ipynb"]) == 2
    assert "is a notebook" in capsys.readouterr().err
    Path("cell.py").write_text("scalar_work(3)")
    assert main(["run", "cell.py"]) == 1
    assert "from msot_jupyter import *" in capsys.readouterr().err
