import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.analysis.scope import on_core, select, within
from msot_jupyter.analysis.tables import events_table, pipes_table, ranges_table
from msot_jupyter.trace import Range
from tests.analysis.synthetic import LOAD, SET, VADD, WAIT, run_of, serial_add


def test_a_range_holds_what_was_issued_in_it_not_what_ran_during_it():
    rows = [(0, LOAD, 0, 100), (0, VADD, 100, 300), (0, LOAD, 100, 200)]
    ranges = [Range("compute", "", 0, 100, 300, 1, 2), Range("next", "", 0, 100, 200, 2, 3)]
    part = within(run_of(rows, ranges=ranges), "compute")
    assert events_table(part)[["name", "start_us", "end_us"]].to_numpy().tolist() == [["VADD", 0, 0.2]]
    assert (part.trace.name, part.trace.duration) == ("compute", 200)
    assert pipes_table(part)["utilization"].tolist() == [1]
    assert ranges_table(part)["name"].tolist() == ["compute"]


def test_a_files_range_holds_what_lies_inside_its_time():
    part = within(serial_add(ranges=[Range("middle", "", 0, 50, 250)], timing="simulator"), "middle")
    assert events_table(part)["name"].tolist() == ["MOV-GM_TO_UB", "VADD"]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 12), st.integers(0, 6)), min_size=1))
def test_ranges_of_one_name_may_repeat_nest_and_cross(marks):
    rows = [(at % 2, LOAD, at, at + 1) for at in range(12)]
    ranges = [
        Range("r", "", core, first, first + length, first, first + length) for core, first, length in marks
    ]
    expected = {
        at for core, first, length in marks for at in range(first, min(first + length, 12)) if at % 2 == core
    }
    assert within(run_of(rows, ranges=ranges), "r").part.rows.tolist() == sorted(expected)


def test_a_part_of_a_part_still_knows_its_place_in_the_whole():
    ranges = [Range("outer", "", 0, 100, 400, 1, 4), Range("inner", "", 0, 200, 250, 2, 3)]
    run = serial_add(ranges=ranges)
    part = on_core(within(within(run, "outer"), "inner"), "AIV0")
    assert (part.whole, part.part.rows.tolist(), part.part.offset) == (run, [2], 200)


def test_flows_and_causes_that_leave_a_part_are_dropped():
    rows = [(0, SET, 0, 1), (1, SET, 0, 1), (1, WAIT, 1, 2), (1, WAIT, 2, 3)]
    events = on_core(run_of(rows, flows=[[0, 2], [1, 3]], causes=[-1, -1, 0, 2]), "AIV1").trace.events
    assert events.flows.tolist() == [[0, 2]]
    assert events.cause.tolist() == [-1, -1, 1]


def test_a_core_outside_a_range_is_empty():
    run = run_of([(0, LOAD, 0, 9), (1, LOAD, 0, 9)], ranges=[Range("r", "", 0, 0, 9, 0, 1)])
    assert len(select(run, "AIV1", "r").trace.events) == 0


def test_unknown_names_list_the_known_ones():
    run = serial_add(ranges=[Range("copy-in", "", 0, 0, 200, 0, 2)])
    with pytest.raises(ValueError, match="demo has no range 'copyin'; its ranges are 'copy-in'"):
        within(run, "copyin")
    with pytest.raises(ValueError, match="demo has no core 'AIV9'; its cores are 'AIV0'"):
        on_core(run, "AIV9")
    with pytest.raises(ValueError, match="it has no ranges"):
        within(serial_add(), "x")
