import pytest

from msot_jupyter import Chip, Core, Tensor, each_core, each_tile, mstx, scalar_work, vexp
from tests.models import gm, timed


def spans(run):
    return [(found.name, found.core, found.start, found.end) for found in run.profile.run.trace.ranges]


def test_outside_a_model_nothing_happens():
    assert (mstx.mark("a"), mstx.range_start("a"), mstx.range_end(7), mstx.get_tool_id()) == (
        None,
        0,
        None,
        0,
    )
    assert mstx.annotate()(lambda: 5)() == 5


def test_ranges_nest_and_cross():
    with timed() as run:
        a = mstx.range_start("a")
        scalar_work(1)
        b = mstx.range_start("b", domain="mine")
        scalar_work(10)
        mstx.range_end(rangeId=a)
        with mstx.annotate("c"):
            scalar_work(100)
        mstx.range_end(b)
        scalar_work(1000)
        mstx.range_end(b)
        mstx.range_end(999)
    assert spans(run) == [("a", 0, 0, 11), ("b", 0, 1, 111), ("c", 0, 11, 111)]
    assert run.profile.ranges.domain.tolist() == ["default", "mine", "default"]


def test_a_range_spans_its_own_instructions_on_each_core():
    with timed() as run:
        x = Tensor("UB")
        with Core("a"):
            x.load(gm())
        with mstx.annotate("compute"):
            with Core("a"):
                vexp(x, x)()
            with Core("b"):
                scalar_work(5)
    assert spans(run) == [("compute", 0, run.end[0], run.end[1]), ("compute", 1, 0, 5)]
    assert run.profile.within("compute").events.name.tolist() == ["VEXP", "SCALAR"]


def test_push_pop_marks_and_decorators_work_in_traced_loops():
    @mstx.mstx_range()
    def step(cycles):
        scalar_work(cycles)

    with timed() as run:
        for core in each_core(2, "AIV"):
            assert mstx.range_push("core") == 0
            for i in each_tile(core + 1):
                step(10 + i)
            mstx.mark("done")
            assert mstx.range_pop() == 0
    assert spans(run) == [
        ("core", 0, 0, 10),
        ("step", 0, 0, 10),
        ("done", 0, 10, 10),
        ("core", 1, 0, 21),
        ("step", 1, 0, 10),
        ("step", 1, 10, 21),
        ("done", 1, 21, 21),
    ]


def test_a_range_left_open_is_reported_and_runs_to_the_end():
    with timed() as run:
        scalar_work(1)
        mstx.range_push("forgotten")
        scalar_work(10)
    assert spans(run) == [("forgotten", 0, 1, 11)]
    assert "range 'forgotten' (line " in repr(run.profile)
    assert "was left open" in repr(run.profile)


def test_misuse_is_reported():
    with pytest.raises(TypeError, match="message is a string"):
        mstx.mark(None)
    with Chip(), pytest.warns(UserWarning, match="no range to close"):
        assert mstx.range_pop() == -1
