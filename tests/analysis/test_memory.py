import pytest

from msot_jupyter.analysis.memory import gm_share, memory_load, path_loads
from tests.analysis.synthetic import LOAD, run_of, serial_add

GB = 2**30


def paths(run):
    return {load.path: load for load in path_loads(run)}


def test_a_paths_figures():
    load = paths(serial_add())["GM_TO_UB"]
    assert (load.bytes, load.transfers, load.requests) == (2048, 2, 16)
    assert load.gb_per_s == pytest.approx(2048 / GB / 0.4e-6)
    assert load.active_gb_per_s == pytest.approx(2048 / GB / 0.2e-6)
    assert load.peak_share == pytest.approx(load.gb_per_s / 220.06)


def test_paths_run_inwards_then_outwards():
    order = ["GM_TO_L2", "GM_TO_UB", "UB_TO_VECTOR", "VECTOR_TO_UB", "UB_TO_GM", "L2_TO_GM"]
    assert list(paths(serial_add())) == order


def test_hits_in_l2_do_not_reach_gm():
    run = serial_add(l2_hit_rate=0.75)
    assert (paths(run)["GM_TO_L2"].bytes, paths(run)["L2_TO_GM"].bytes) == (512, 1024)
    assert paths(run)["GM_TO_L2"].peak_share == pytest.approx(512 / 0.4e-6 / 1.8e12)
    assert gm_share(run) == pytest.approx(1536 / 0.4e-6 / 1.8e12)
    assert memory_load(run)[1:] == (0.75, {"CUBE": None, "VECTOR": 0.125})


def test_a_cores_paths_are_means_and_the_chips_are_sums():
    one, four = (paths(run_of([(core, LOAD, 0, 100) for core in range(count)])) for count in (1, 4))
    assert four["GM_TO_UB"].gb_per_s == pytest.approx(one["GM_TO_UB"].gb_per_s)
    assert four["GM_TO_L2"].gb_per_s == pytest.approx(4 * one["GM_TO_L2"].gb_per_s)
