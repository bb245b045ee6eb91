from msot_jupyter import autotune, sweep
from msot_jupyter.views.comparison import Comparison
from msot_jupyter.views.pieces.bar_chart import BarChart
from msot_jupyter.views.report import Report
from msot_jupyter.views.sweep.sweep_chart import sweep_chart
from tests.tuning.models import add


def live(view):
    assert view.widget.comm is not None
    return view


def test_the_best_is_compared_against_the_first_that_ran():
    view = live(sweep(add, tile=[0, 1024, 8192, 32768]).view())
    assert view.body.pair.names == ("tile=1024", "tile=8192")
    view.choose(compared=False)
    assert view.body.run.trace.duration_us == add(8192).duration_us
    view.choose(1, compared=True)
    assert isinstance(view.body, Report)
    view.choose(0)
    assert view.body.text().startswith("tile=0: ZeroDivisionError")
    view.choose(3)
    assert "UB holds 192 KiB" in view.body.text()
    view.close()


def test_a_baseline_takes_the_place_of_the_first():
    baseline = add(512)
    view = live(sweep(add, tile=[8192, 1024]).view(baseline))
    assert isinstance(view.body, Comparison)
    assert view.body.speedup == baseline.duration_us / add(8192).duration_us
    view.close()


def test_a_list_of_configurations_gets_one_selector():
    view = live(autotune([{"tile": 1024}, {"tile": 4096}, {"buffers": 1}])(add)().view())
    (selector,) = view._selectors
    selector.value = 1
    assert view.body.pair.names[1] == "tile=4096, buffers=default"
    view.close()


def test_each_point_of_a_curve_is_the_best_over_the_other_names():
    trials = sweep(add, buffers=[1, 2], tile=[4096, 1024, 2048]).trials
    assert trials.numeric_names() == ["tile", "buffers"]
    assert trials.fastest_by("tile", ["buffers"]) == {"buffers=1": [1, 2, 0], "buffers=2": [4, 5, 3]}
    assert trials.fastest_by("tile", []) == {"": [4, 5, 3]}


def test_text_gets_bars_and_stays_text():
    def model(kind):
        assert "i" not in kind, kind
        return add(1024 * len(kind))

    result = sweep(model, kind=["<u>a", "<u>a</u>", "<i>"])
    assert isinstance(sweep_chart(result.trials), BarChart)
    still = result.view().still()
    assert "&lt;u&gt;a" in still
    assert "AssertionError: &lt;i&gt;" in still
    assert "<u>" not in still
