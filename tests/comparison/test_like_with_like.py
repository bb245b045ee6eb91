"""A comparison claims nothing that errors, unlike durations or idle cores would make false."""

from dataclasses import replace

import pytest

from msot_jupyter import Profile, compare, read
from msot_jupyter.interfaces.cli import main
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import CoreCounters, Trace
from tests.analysis.synthetic import LOAD, VADD, run_of
from tests.comparison.cells import add


def gate(baseline, other):
    return main(["compare", str(baseline), str(other), "--fail-above", "5"])


@pytest.mark.parametrize("order", [1, -1])
def test_errors_come_first_in_every_form(model, tmp_path, capsys, order):
    runs = [model(add(), "fits"), model(add(tiles=2, tile=65536), "huge")][::order]
    comparison = compare(*runs)
    assert comparison.headline.startswith("huge has ")
    assert comparison.errors[0].startswith("huge: ")
    assert comparison.table.metric[0] == "errors"
    assert not any(change.meaning for change in comparison.pair.metrics().values())
    comparison.to_html(tmp_path / "page.html")
    for shown in (repr(comparison), comparison.still(), (tmp_path / "page.html").read_text("utf-8")):
        assert shown.index("huge has ") < shown.index("memcheck") < shown.index("Duration (µs)")
        assert "× faster" not in shown

    for run in runs:
        run.save(tmp_path / run.name)
    assert main(["compare", *(str(tmp_path / run.name) for run in runs)]) == 1
    assert capsys.readouterr().out.startswith("huge has ")


def test_the_gate_refuses_two_timings(model, tmp_path, capsys):
    for timing in ("device", "mskpp"):
        model(add(), options=f"--timing {timing}").save(tmp_path / timing)
    assert gate(tmp_path / "device", tmp_path / "mskpp") == 2
    printed = capsys.readouterr()
    assert "The timings differ: device timing and msKPP timing" in printed.err
    assert "faster" not in printed.out


def on_board(folder, core_us, task_us=None):
    folder.mkdir()
    header = "block_id,sub_block_id,aiv_time(us),aiv_vec_time(us),aiv_mte2_time(us)"
    (folder / "PipeUtilization.csv").write_text(f"{header}\n0,vector0,{core_us},1,2\n")
    if task_us:
        (folder / "OpBasicInfo.csv").write_text(f"Op Name,Op Type,Task Duration(us)\nk,vector,{task_us}\n")
    return folder


@pytest.mark.parametrize(("core_us", "status"), [(11, 1), (10, 0)])
def test_without_a_tasks_duration_both_are_timed_by_their_slowest_cores(tmp_path, core_us, status):
    whole, partial = on_board(tmp_path / "a", 10, task_us=15), on_board(tmp_path / "b", core_us)
    read(partial).save(tmp_path / "saved")
    assert gate(whole, partial) == gate(whole, tmp_path / "saved") == status
    assert gate(partial, whole) == 0
    assert compare(read(whole), read(partial)).speedup == pytest.approx(10 / core_us)


def test_a_duration_that_has_no_like_is_not_judged():
    whole = run_of([(0, LOAD, 0, 100)], timing="simulator")
    some = Run(replace(whole.trace, duration=50, duration_of="the traced cores"))
    assert "differ in kind" in compare(Profile(whole), Profile(some)).headline


@pytest.fixture
def model_and_device():
    """Two cores that load for 0.2 µs, and a device on which two of four load for 0.3 and 0.4."""
    model = run_of([(core, kind, 0, 200) for core in range(2) for kind in (LOAD, VADD)])
    cores = [
        CoreCounters(
            f"block{at}.vector0", "vector", 0.5, busy_us={"MTE2": busy, "VECTOR": busy, "SCALAR": 0.1}
        )
        for at, busy in enumerate([0.3, 0.4, 0.001, 0])
    ]
    return compare(Profile(model), Profile(Run(Trace("device", "measured", 0.6, 1, counters=cores))))


def test_idle_cores_are_left_out_of_the_means(model_and_device):
    assert model_and_device.gaps.set_index("unit").measured_us["MTE2"] == pytest.approx(0.35)


def test_cores_pair_by_kind_and_order(model_and_device):
    tab = model_and_device.tabs["Pipe utilization"]
    assert tab.core_names() == ["block0.vector0", "block1.vector0"]
    tab.choose(core="block1.vector0")
    assert tab.pair.baseline.part.label == "AIV1"
    assert tab.table.set_index("metric").loc["MTE2 busy_us"].tolist() == pytest.approx([0.2, 0.4, 0.2])
    cores = model_and_device.tabs["Cores"].table.set_index("metric")
    assert cores.baseline["block1.vector0 duration_us"] == 0.2


def test_means_that_agree_do_not_hide_an_overworked_core():
    model = run_of([(core, LOAD, 0, 200) for core in range(3)])
    cores = [
        CoreCounters(f"v{at}", "vector", busy, busy_us={"MTE2": busy})
        for at, busy in enumerate([0.4, 0.1, 0.1])
    ]
    measured = Run(Trace("device", "measured", 0.4, 1, counters=cores))
    headline = compare(Profile(model), Profile(measured)).headline
    assert "on the busiest, MTE2 takes 0.400 µs against 0.200 µs" in headline
