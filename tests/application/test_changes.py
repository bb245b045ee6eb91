import pytest

from msot_jupyter import compare, read_application
from msot_jupyter.interfaces.cli import main
from tests.application.tables import LEVEL_0, launch, only, task, write

STEP = [launch(10), launch(10), launch(30, "Mul"), launch(50, shape="4096,1024")]


def stepped(*steps):
    return [row | {"Step Id": number} for number, rows in enumerate(steps) for row in rows]


@pytest.fixture
def files(tmp_path):
    def written(*tables):
        return [str(write(tmp_path / f"{name}.csv", rows)) for name, rows in zip("ab", tables, strict=True)]

    return written


@pytest.mark.parametrize(
    ("before", "after", "slowdown"),
    [
        pytest.param(STEP, STEP[::-1], 0, id="another order"),
        pytest.param(STEP, [*STEP[:3], launch(70, shape="4096,1024")], 0.2, id="one shape is slower"),
        pytest.param(STEP, STEP * 3, 0, id="more steps"),
        pytest.param(STEP * 2, [*STEP[:3], launch(70, shape="4096,1024")], 0.2, id="fewer steps"),
        pytest.param(STEP, [*STEP, launch(25, "TransData")], 0.25, id="a new operator"),
        pytest.param(STEP, [*STEP, STEP[3]], 0.5, id="one shape is launched twice"),
        pytest.param(stepped(STEP), stepped(STEP * 2), 1, id="twice the launches in a step"),
        pytest.param(stepped(STEP), stepped(STEP, STEP), 0, id="numbered steps"),
        pytest.param(STEP, [launch(15), launch(15)], 0.5, id="a cut-off profile hides nothing"),
        pytest.param(STEP, [*STEP, task(900, "hcom_allReduce_", "HCCL")], 0, id="communication"),
        pytest.param(STEP, [only(row, LEVEL_0) for row in STEP], 0, id="no shapes in one"),
        pytest.param(STEP[:1], [launch(20), launch(20)], 1, id="one launch against several"),
    ],
)
def test_the_gate(files, before, after, slowdown):
    paths = files(before, after)
    assert compare(*map(read_application, paths)).slowdown == pytest.approx(slowdown)
    assert main(["compare", *paths, "--fail-above", "5"]) == (slowdown > 0)


def test_the_largest_effect_comes_first(files):
    after = [launch(5), launch(7), launch(60, "Mul"), launch(4, "Cast")]
    changes = compare(*map(read_application, files(STEP, after)))
    assert changes.table[["op_type", "effect_us"]].values.tolist() == [
        ["Add", -50],
        ["Mul", 30],
        ["Add", -8],
        ["Cast", 4],
    ]
    assert changes.speedup == pytest.approx(100 / 76)
    assert changes.headline == "b is 1.32× faster than a: its kernels take 76.0 µs against 100.0 µs."
    assert "50.0% of the time of a is in launches that only it has" in repr(changes)
    gone, slower = changes.table.index[:2]
    assert "Only a has these shapes" in changes.details(gone).text()
    assert changes.details(slower).speedup == 0.5


def test_applications_with_nothing_in_common_cannot_be_judged(files, capsys):
    assert main(["compare", *files(STEP, [launch(1, "Cast")] * 2), "--fail-above", "5"]) == 2
    assert "no operator of the same shapes in common" in capsys.readouterr().err


def test_an_application_is_not_compared_with_a_kernel(files):
    application = read_application(files(STEP, STEP)[0])
    with pytest.raises(TypeError, match=r"`other` is a Profile; `launch\(row\)`"):
        compare(application, application.launch(0))


def test_the_magics_open_and_compare_applications(files, cell):
    first, second = files(STEP, STEP * 2)
    for _ in range(2):  # a cell can run again
        cell(f"%msprof {first} old --quiet\n%msprof {second} new --quiet --chip 910B4")
    shown = cell("%kpp_compare old new")
    assert "b is as fast as a" in shown
    assert "different chips, Ascend910B3 and Ascend910B4" in shown
