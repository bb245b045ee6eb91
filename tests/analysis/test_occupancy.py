import pytest

from msot_jupyter.analysis.occupancy import base_info, core_loads, imbalances, standings
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import CoreCounters, Trace
from tests.analysis.synthetic import LOAD, MMAD, VADD, run_of, serial_add


def cores_of(*cycles):
    return run_of([(core, VADD, 0, end) for core, end in enumerate(cycles)])


def flags(run):
    return [core.flag for core in standings(run, "vector", "cycles")]


def test_a_spread_of_one_percent_is_not_flagged():
    run = cores_of(1000, 1005, 1010, 1002)
    assert (imbalances(run), flags(run)) == ([], [0, 0, 0, 0])


def test_one_short_core_among_many_holds_nothing_up():
    assert imbalances(cores_of(*[800] * 31, 100)) == []


def test_a_slow_core_is_flagged_with_what_is_at_stake():
    run = cores_of(100, 100, 100, 200)
    assert imbalances(run) == [("vector", "AIV3", pytest.approx(0.6), pytest.approx(0.375))]
    assert flags(run) == [-1, -1, -1, 1]


def test_uneven_cores_that_finish_before_the_other_kind_do_not_matter():
    assert imbalances(run_of([(0, VADD, 0, 100), (1, VADD, 0, 400), (2, MMAD, 0, 1000)])) == []


def test_throughput_is_the_bytes_to_and_from_gm():
    assert core_loads(serial_add())[0].gm_bytes == 3072


def test_base_info_leaves_out_what_is_not_known():
    info = base_info(run_of([(0, LOAD, 0, 5)], chip=None, mhz=None, ticks_per_us=1, timing="simulator"))
    assert info == {
        "Name": "demo",
        "Duration": "5.000 µs",
        "Op Type": "vector",
        "Timing": "CANN simulator",
        "Cores": "1",
        "Instructions": "1",
    }


def test_evening_out_cores_saves_nothing_while_the_other_kind_runs_longer():
    cores = [CoreCounters("c", "cube", 100), *(CoreCounters(f"v{us}", "vector", us) for us in (40, 98))]
    assert not imbalances(Run(Trace("k", "measured", 100, 1, counters=cores)))
    cores[0] = CoreCounters("c", "cube", 80)
    assert imbalances(Run(Trace("k", "measured", 100, 1, counters=cores)))[0].at_stake == pytest.approx(
        18 / 98
    )
