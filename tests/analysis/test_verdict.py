import pytest

from msot_jupyter.analysis.memory import path_loads
from msot_jupyter.analysis.scope import on_core
from msot_jupyter.analysis.verdict import bottleneck, verdict
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import CoreCounters, Kind, Trace
from tests.analysis.synthetic import LOAD, MMAD, VADD, run_of, serial_add


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (LOAD._replace(bytes=20_000), "memory bound: MTE2 is busy for 90% of the run"),
        (VADD, "compute bound: VECTOR is busy for 90% of the run"),
        (MMAD, "compute bound: CUBE is busy for 90% of the run"),
        (Kind("SCALAR", "SCALAR"), "latency bound: SCALAR is busy for 90% of the run"),
    ],
)
def test_a_saturated_pipe_names_the_bound(kind, expected):
    assert verdict(run_of([(0, kind, 10, 100)])) == expected


def test_pipes_that_take_turns_are_latency_bound():
    assert bottleneck(serial_add()) == ("latency", "MTE2", "AIV0", 0.5)


def test_a_long_launch_is_latency_bound():
    assert verdict(run_of([(0, LOAD, 900, 1000)])).startswith(
        "latency bound: the launch takes 90% of the run"
    )
    assert "launch" not in verdict(serial_add())


@pytest.mark.parametrize(
    ("size", "rows", "cause"),
    [
        (256, 1, "its transfers average only 256 bytes"),
        (25_600, 1, "each transfer waits out the memory"),
        (25_600, 400, "its transfers are strided, in rows of only 64 bytes"),
        (25_600, None, "of latency or short rows"),
    ],
)
def test_a_busy_pipe_that_moves_little_is_not_memory_bound(size, rows, cause):
    run = run_of([(0, LOAD._replace(bytes=size, rows=rows), 0, size // 25)])
    (load,) = (load for load in path_loads(run) if load.path == "GM_TO_UB")
    assert verdict(run).startswith("latency bound: MTE2 is busy for 100% of the run")
    assert f"only {load.peak_share:.0%} of the bandwidth, because {cause}" in verdict(run)


def test_slow_pipes_that_fill_gm_together_are_memory_bound_on_each_core():
    run = run_of([(core, LOAD._replace(bytes=30_000), 0, 1000) for core in range(48)])
    assert bottleneck(run).bound == bottleneck(on_core(run, "AIV3")).bound == "memory"


def test_cores_that_fill_gm_together_are_memory_bound():
    # 48 cores move 3,375 bytes each in 0.1 µs: 1.62 TB/s of 1.8.
    rows = [(core, LOAD._replace(bytes=3375), 50, 100) for core in range(48)]
    assert verdict(run_of(rows)).startswith("memory bound: traffic is 90% of GM's bandwidth")
    assert bottleneck(run_of(rows, l2_hit_rate=1.0)).bound == "latency"


@pytest.mark.parametrize(("task_us", "bound"), [(15, "memory"), (40, "latency")])
def test_measured_pipes_are_set_against_their_cores_unless_launch_dominates(task_us, bound):
    counters = [CoreCounters("v", "vector", 10, busy_us={"MTE2": 9})]
    assert bottleneck(Run(Trace("k", "measured", task_us, 1, counters=counters))).bound == bound


def test_no_verdict_without_work():
    assert verdict(run_of([])) == "no instructions were issued"
    assert verdict(run_of([(0, Kind("step", "thread 1"), 0, 5)], timing="foreign")).startswith("no verdict")
