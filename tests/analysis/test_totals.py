import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.analysis.totals import core_counters, op_type, working_cores
from msot_jupyter.analysis.workload import instruction_loads, pipe_loads
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import CoreCounters, Kind, Trace
from tests.analysis.synthetic import LOAD, MMAD, STORE, VADD, WAIT, run_of, serial_add

VEXP = VADD._replace(name="VEXP")
slices = st.lists(
    st.tuples(
        st.integers(0, 2), st.sampled_from([LOAD, VADD, VEXP, WAIT]), st.integers(0, 60), st.integers(0, 20)
    )
).map(lambda rows: [(core, kind, start, start + length) for core, kind, start, length in rows])


def test_events_add_up_to_counters():
    (core,) = core_counters(serial_add())
    assert (core.core, core.kind, core.cycles) == ("AIV0", "vector", 400)
    assert core.busy_us == {"MTE2": 0.2, "VECTOR": 0.05, "MTE3": 0.15}
    assert core.instructions == {"MTE2": 2, "VECTOR": 1, "MTE3": 1}
    inside = {"GM_TO_UB": 2048, "UB_TO_GM": 1024, "UB_TO_VECTOR": 2048, "VECTOR_TO_UB": 1024}
    assert core.bytes == inside | {"GM_TO_L2": 2048, "L2_TO_GM": 1024}
    assert core.ops == {"VECTOR": 512}


@given(slices)
def test_busy_time_is_the_union_of_work(rows):
    run = run_of(rows, timing="simulator")
    covered = {}
    for core, kind, start, end in rows:
        if kind is not WAIT:
            covered.setdefault((f"AIV{core}", kind.unit), set()).update(range(start, end))
    busy = {(at.core, unit): round(us * 1000) for at in core_counters(run) for unit, us in at.busy_us.items()}
    assert busy == {lane: len(cycles) for lane, cycles in covered.items()}


@given(slices)
def test_a_pipes_instructions_add_up_to_its_bar(rows):
    run = run_of(rows, timing="simulator")
    for pipe in pipe_loads(run):
        parts = [row.busy_us for row in instruction_loads(run) if row.label == pipe.label and row.share]
        assert sum(parts) == pytest.approx(pipe.busy_us * pipe.cores)
        assert 0 <= pipe.utilization <= pipe.highest_utilization + 1e-9 <= 1 + 2e-9


def test_a_models_cores_start_together_and_a_files_do_not():
    rows = [(0, LOAD, 50, 100), (1, LOAD, 100, 150)]
    assert [core.cycles for core in core_counters(run_of(rows))] == [50, 100]
    assert [core.cycles for core in core_counters(run_of(rows, timing="simulator"))] == [50, 50]


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ([LOAD, VADD], "vector"),
        ([MMAD._replace(traffic=(("CUBE_TO_L0C", 1024),))], "cube"),
        ([MMAD, VADD], "mix"),
        ([LOAD, STORE], "vector"),
        ([Kind("MOV-GM_TO_L1", "MTE2", bytes=32, path="GM_TO_L1")], "cube"),
        ([Kind("SCALAR", "SCALAR")], None),
        ([], None),
    ],
)
def test_type_follows_the_units_that_worked(kinds, expected):
    run = run_of([(0, kind, at, at + 1) for at, kind in enumerate(kinds)])
    assert op_type(run) == expected
    assert expected is None or core_counters(run)[0].kind == expected


def test_an_idle_cube_does_not_make_a_measured_kernel_mix():
    counters = [
        CoreCounters("cube0", "cube", 1, busy_us={"CUBE": 0.002, "MTE2": 0.002, "SCALAR": 0.99}),
        CoreCounters("vector0", "vector", 90, busy_us={"VECTOR": 45, "MTE2": 81}),
    ]
    run = Run(Trace("k", "measured", 100, 1, counters=counters))
    assert op_type(run) == "vector"
    assert working_cores(run) == counters[1:]
    assert [(pipe.label, pipe.utilization) for pipe in pipe_loads(run)] == [("MTE2", 0.9), ("VECTOR", 0.5)]


def test_cube_and_vector_cores_have_their_own_mte_bars():
    to_l1 = LOAD._replace(name="MOV-GM_TO_L1", path="GM_TO_L1")
    run = run_of([(0, to_l1, 0, 80), (0, MMAD, 80, 100), (1, LOAD, 0, 30), (1, VADD, 30, 100)])
    bars = [(pipe.label, pipe.cycles) for pipe in pipe_loads(run)]
    assert bars == [("MTE2 (cube)", 80), ("VECTOR", 70), ("MTE2 (vector)", 30), ("CUBE", 20)]


def test_a_foreign_lane_is_busy_for_a_share_of_the_whole_trace():
    run = run_of([(0, Kind("step", "main"), 0, 1000), (1, Kind("send", "net"), 400, 410)], timing="foreign")
    assert {load.unit: load.utilization for load in pipe_loads(run)} == pytest.approx(
        {"main": 1, "net": 0.01}
    )
