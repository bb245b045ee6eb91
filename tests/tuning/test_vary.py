import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter import Profile
from msot_jupyter.interfaces.magics.vary import parse_choices
from tests.tuning.models import ADD_CELL, VARY, add, increment

LOAD = 'Tensor("UB").load(Tensor("GM", "FP16", [SIZE], "ND"))'


def sizes_loaded(shell):
    result = shell.user_ns["p"].sweep
    return [result.profile_of(at).events["bytes"].sum() // 2 for at in range(len(result.table))]


def test_the_cell_runs_for_each_combination_and_the_best_is_bound(shell, cell):
    shown = cell(VARY + ADD_CELL)
    best = shell.user_ns["add"]
    assert type(best) is Profile
    assert best.duration_us == add(32768, 1).duration_us
    assert best.sweep.best == {"TILE": 32768, "BUFFERS": 1}
    assert best.sweep.table["duration_us"][0] == add(2048, 1).duration_us
    assert "add: the best is TILE=32768, BUFFERS=1" in shown
    assert "as fast as TILE=2048, BUFFERS=1" in shown
    assert "buffer overflow: UB holds 192 KiB" in shown


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("SIZE = 16", [256, 1024]),
        ("SIZE: int = 16", [256, 1024]),
        ("A, [SIZE, *rest] = 1, (16, 2)", [256, 1024]),
        ("A = SIZE = 16\nassert A == 16", [256, 1024]),
        ("if True:\n    SIZE = 16", [256, 1024]),
        ("with Core('AIV0'):\n    SIZE = 16", [256, 1024]),
        ("def f():\n    SIZE = 16\n    return SIZE\nassert f() == 16", [256, 1024]),
        ("SIZE = 16\nSIZE = min(SIZE, 512)", [256, 512]),
        ("SIZE = 16\nif SIZE > 512:\n    SIZE = 512", [256, 512]),
        ("SIZE = 16\nSIZE *= 2", [512, 2048]),
    ],
)
def test_the_varied_value_wins_over_the_cells_own(shell, cell, lines, expected):
    cell(f"%%kpp p --quiet --vary SIZE=256,1024\n{lines}\n{LOAD}")
    assert sizes_loaded(shell) == expected


@pytest.mark.parametrize(
    ("earlier", "body"),
    [
        (f"def f():\n    {LOAD}\ndef g():\n    f()", "g()"),
        (f"@kernel\ndef k():\n    {LOAD}", "k[1]()"),
        (f"class A:\n    def run(self):\n        {LOAD}\na = A()", "a.run()"),
        (f"steps = [lambda: {LOAD}]", "steps[0]()"),
    ],
)
def test_the_notebooks_functions_see_the_value(shell, cell, earlier, body):
    cell(f"SIZE = 16\n{earlier}")
    cell(f"%%kpp p --quiet --vary SIZE=256,1024\n{body}")
    assert sizes_loaded(shell) == [256, 1024]
    assert shell.user_ns["SIZE"] == 16


def test_the_notebook_is_left_as_one_run_of_the_best_leaves_it(shell, cell):
    cell("runs, BUFFERS = 0, 7")
    shown = cell(f"{VARY} --quiet{ADD_CELL}runs += 1\nprint('tile', TILE)\nif TILE == 2048:\n    stray = 1")
    assert shown == "tile 32768\n"
    found = shell.user_ns
    assert (found["runs"], found["TILE"], found["BUFFERS"]) == (1, 32768, 7)
    assert "stray" not in found
    assert found["x"].size == [32768]


def test_a_later_choice_runs_on_the_variables_of_the_sweep_and_changes_none(shell, cell):
    cell("SCALE = 2")
    cell(f"%%kpp p --quiet --vary BASE=128,512\nSIZE = BASE * SCALE\n{LOAD}")
    cell("SCALE = SIZE = 'changed'")
    before = dict(shell.user_ns)
    assert sizes_loaded(shell) == [256, 1024]
    assert shell.user_ns == before


def test_a_cell_may_open_its_own_chip_or_be_continued(shell, cell):
    cell(f"%%kpp p --vary SIZE=1024,256\nimport mskpp\nwith mskpp.Chip('Ascend910B1'):\n    {LOAD}")
    assert sizes_loaded(shell) == [1024, 256]
    cell(VARY + ADD_CELL)
    count = len(shell.user_ns["add"].events)
    cell("%%mstx_range more --on add\nvexp(z, z)()")
    assert len(shell.user_ns["add"].events) == count + 1


def test_when_all_raise_the_error_shows_and_nothing_changes(shell, cell):
    cell(f"%%kpp p --quiet\nSIZE = 16\n{LOAD}")
    before = shell.user_ns["p"]
    shown = cell(f"%%kpp p --vary SIZE=256,512\nSIZE = 16\n{LOAD}\ntypo", fails=True)
    assert "NameError" in shown
    assert "line 4" in shown
    assert "msot_jupyter" not in shown
    shown = cell(f"%%kpp p --vary SIZE=400000,800000\n{LOAD}", fails=True)
    assert "no configuration passed its checks. SIZE=400000: tile too large" in shown
    assert (shell.user_ns["p"], shell.user_ns["SIZE"]) == (before, 16)


@pytest.mark.parametrize(
    ("options", "lines", "message"),
    [
        ("--vary TILE=1,2", "TILE = 4", "never reads a variable `TILE`"),
        ("--vary size=1,2", "", "did you mean `SIZE`?"),
        ("--vary A=1,2", "def f(A):\n    return A", "parameters and locals"),
        ("--vary SIZE=1,2", "for SIZE in [4]:\n    pass", "the loop on line 2 sets `SIZE`"),
        ("--vary SIZE=1,2", "from sys import maxsize as SIZE", "cannot be replaced"),
        ("--vary SIZE", "", "lacks a value"),
        ("--vary SIZE=1,,2", "", "lacks a value"),
        ("--vary a.b=1", "", "a variable's name"),
        ("--vary SIZE=(1,2", "", "not closed"),
        ("--vary SIZE=1 --vary SIZE=2", "", "twice"),
        (" ".join(f"--vary V{at}=1,2,3,4" for at in range(20)), "", "limit of 100,000"),
    ],
)
def test_bad_input_is_refused_in_one_line(shell, cell, options, lines, message):
    shown = cell(f"%%kpp p {options}\n{lines}\n{LOAD}", fails=True)
    assert message in shown
    assert shown.count("\n") == 1
    assert "p" not in shell.user_ns


def test_values_are_literals_or_else_text():
    found = parse_choices(["A=1,0x10,2.5,None,(1,2),'3,4'", "B=FP16\N{FULLWIDTH COMMA}1<<4,print(1,2),3x"])
    assert found == {"A": [1, 16, 2.5, None, (1, 2), "3,4"], "B": ["FP16", "1<<4", "print(1,2)", "3x"]}


@given(
    st.lists(
        st.recursive(st.integers() | st.booleans() | st.text("a,(] "), st.lists, max_leaves=4),
        min_size=1,
        max_size=4,
    )
)
def test_any_literals_come_back(values):
    assert parse_choices(["A=" + ",".join(map(repr, values))]) == {"A": values}


def test_a_cell_that_launches_on_arrays_computes_them_once(shell, cell):
    x = np.zeros(8192, np.float32)
    shell.push({"x": x, "increment": increment})
    cell("%%kpp p --quiet --vary TILE=256,512,1024\nincrement[2](x, TILE)")
    shell.user_ns["p"].sweep.profile_of(0)
    assert (x == 1).all()
