from msot_jupyter.analysis.critical_path import critical_path
from msot_jupyter.analysis.flow_arrows import Direction, flows
from tests.views.traces import foreign, pipeline


def test_the_path_runs_from_the_launch_to_the_last_end():
    assert critical_path(pipeline(tiles=2, cores=2)).tolist() == list(range(10, 20))


def test_a_file_has_no_path_and_no_flows():
    trace = foreign(("a", "b", "x", 0, 1))
    assert len(critical_path(trace)) == 0
    assert flows(trace.events).directions == []


def test_flows_are_flags_and_stalls_for_another_pipes_data():
    directions, rows = flows(pipeline(tiles=2, cores=1).events)
    assert directions == [
        Direction("MTE2", "VECTOR", True, 2),
        Direction("VECTOR", "MTE3", False, 2),
        Direction("MTE3", "MTE2", False, 1),
    ]
    assert rows.tolist() == [[1, 2], [6, 7], [3, 4], [8, 9], [4, 5]]
