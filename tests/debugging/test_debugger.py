"""The debugger as a script drives it."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import (
    Chip,
    Core,
    DeadlockError,
    Tensor,
    each_tile,
    kernel,
    mstx,
    read,
    scalar_work,
    set_flag,
    vexp,
    vln,
    vmuls,
    wait_flag,
)
from msot_jupyter.execute.debugging import grids
from msot_jupyter.execute.history import history_of_model
from msot_jupyter.views.debugger.debugger import Debugger
from tests.values import kernels
from tests.values.kernels import random


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(at for at, line in enumerate(lines) if text in line)


def launch_add(blocks=2, length=512, model=kernels.add, **options):
    x, y, z = random(length), random(length, seed=1), np.zeros(length, np.float32)
    profile = model[blocks](x, y, z, **{"timing": "mskpp"} | options)
    return Debugger(profile.run), profile, x, y


def test_steps_meet_every_instruction_in_the_order_of_starts_and_come_back():
    debugger, profile, *_ = launch_add()
    expected = profile.events.sort_values("start_us", kind="stable").index.tolist()
    assert [debugger.stop.row, *[debugger.step().row for _ in expected]] == [*expected, None]
    assert (debugger.stop.reason, debugger.stop.cycle) == ("end", profile.cycles)
    assert [debugger.step_back().row for _ in expected] == expected[::-1]
    assert debugger.step_back().reason == "start"
    assert debugger.step(5).row == expected[5]


def test_a_focused_core_is_the_only_one_to_stop():
    debugger, *_ = launch_add()
    debugger.focus("AIV1")
    debugger.break_at("VADD")
    assert [debugger.resume().core for _ in range(5)] == ["AIV1"] * 4 + [None]
    assert {debugger.step_back().core for _ in range(16)} == {"AIV1"}


def test_breakpoints_forwards_and_backwards():
    debugger, *_ = launch_add(1, 192)
    line = line_of(kernels.add, "vadd")
    point = debugger.break_at(line)
    debugger.break_at(cycle=3)
    debugger.break_at(instruction=11)
    stops = [debugger.resume() for _ in range(6)]
    assert [stop.row for stop in stops] == [None, 2, 6, 10, 11, None]
    assert (stops[0].cycle, stops[1].line, stops[1].reason) == (3, line, f"breakpoint at line {line}")
    assert [debugger.reverse() for _ in range(5)] == stops[4::-1]
    debugger.clear(point)
    assert debugger.resume().row == 11
    debugger.clear()
    assert debugger.reverse().reason == "start"


def test_a_calling_line_stops_inside_the_call_and_the_backtrace_shows_it():
    x = random((8, 16))
    debugger = Debugger(kernels.softmax[1](x, x).run)
    debugger.break_at(line_of(kernels.softmax, "normalise"))
    assert debugger.resume().instruction == "vcmax"
    assert [(frame.function, frame.code[:7]) for frame in debugger.backtrace] == [
        ("normalise", "vsub(ro"),
        ("softmax", "z[part]"),
    ]


def test_a_range_stops_once_in_each_pass():
    with Chip() as chip:
        for _ in each_tile(3):
            scalar_work(5)
            mstx.range_push("inner")
            scalar_work(7)
            scalar_work(9)
            mstx.range_pop()
    debugger = Debugger(chip.profile.run)
    debugger.break_at(range="inner")
    assert [debugger.resume().row for _ in range(4)] == [1, 4, 7, None]


def test_pipes_flags_and_buffers_at_a_stop():
    debugger, *_ = launch_add(1, model=kernels.flagged_add, sync="manual")
    pipes = debugger.pipes.set_index("unit")
    assert pipes.state.to_dict() == {"MTE2": "running", "VECTOR": "waiting", "MTE3": "waiting"}
    assert pipes.detail["VECTOR"].endswith("set_flag on AIV0 PIPE-MTE2")
    assert debugger.buffers.bytes.tolist() == [256]

    def flag():
        return tuple(debugger.flags.query("source == 'PIPE-MTE2'").iloc[0][["state", "sets", "waits"]])

    assert flag() == ("awaited", 0, 0)
    debugger.break_at(instruction="wait_flag")
    debugger.resume()
    assert flag() == ("set", 1, 0)
    debugger.finish()
    assert flag() == ("clear", 1, 1)
    assert debugger.buffers.bytes.tolist() == [768]
    debugger.go_to(1e9)
    assert set(debugger.pipes.state) == {"done"}


def test_a_name_stands_for_the_buffer_that_the_instruction_uses():
    debugger, _, x, y = launch_add(1)
    debugger.break_at(instruction="vadd")
    for tile in np.arange(512).reshape(-1, 64):
        debugger.resume()
        np.testing.assert_array_equal(debugger.values("a"), x[tile])
        assert not np.array_equal(debugger.values("c"), (x + y)[tile])
        debugger.finish()
        np.testing.assert_array_equal(debugger.operands["c (output)"], (x + y)[tile])
    assert debugger.tensors == ["x", "y", "z", "a", "b", "c"]


def test_stepping_back_shows_the_inputs_as_they_were_at_launch():
    x, y = random(512), random(512, seed=1)
    at_launch, expected = x.copy(), x + y
    profile = kernels.add[2](x, y, x)
    x[:] = y[:] = 7
    debugger = Debugger(profile.run)
    debugger.resume()
    np.testing.assert_array_equal(debugger.values("z"), expected)
    debugger.restart()
    np.testing.assert_array_equal(debugger.values("x"), at_launch)
    assert np.isnan(debugger.values("a")).all()
    assert (x == 7).all()


@pytest.fixture(scope="module")
def long_run():
    q, k, v = (random((length, 32), np.float16, seed) for seed, length in enumerate([640, 24, 24]))
    return kernels.attention[2](q, k, v, np.zeros(q.shape, np.float32)).run


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=8))
def test_memory_depends_on_the_cycle_and_not_on_the_way_there(long_run, shares):
    wandering, straight = history_of_model(long_run.simulation), history_of_model(long_run.simulation)
    for share in shares:
        wandering.go_to(int(share * long_run.trace.duration))
    straight.go_to(int(shares[-1] * long_run.trace.duration))
    for base in straight.plan.bases:
        np.testing.assert_array_equal(*(one.machine.bytes_at(base, 1 << 30) for one in (wandering, straight)))


def test_history_keeps_little_more_than_the_output():
    _, profile, x, _ = launch_add(1, 64 * 5000)
    history = history_of_model(profile.run.simulation)
    history.go_to(profile.cycles)
    assert history.kept_bytes < 1.2 * x.nbytes


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_a_value_never_comes_from_a_later_instruction(timing):
    @kernel
    def stores_too_soon(x, z):
        tile, result = Tensor("UB"), Tensor("UB", "FP32", [8], "ND")
        for i in each_tile(3):
            tile.load(x[i])
            z[i].load(result)
            vmuls(tile, 2, result)()

    x, z = random((3, 8)), np.zeros((3, 8), np.float32)
    debugger = Debugger(stores_too_soon[1](x, z, timing=timing).run)
    debugger.resume()
    np.testing.assert_array_equal(z, [[np.nan] * 8, *(2 * x[:2])])
    np.testing.assert_array_equal(debugger.values("z"), z)


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_scalar_tensors_have_the_values_that_the_launch_used(timing):
    @kernel
    def scale(x, factors, z):
        tile, factor = Tensor("UB"), Tensor("UB")
        tile.load(x)
        for i in each_tile(3):
            factor.load(factors[i])
            z[i].load(vmuls(tile, factor[0], Tensor("UB"))()[0])

    z = np.zeros((3, 8), np.float32)
    debugger = Debugger(scale[1](random(8), random((3, 4096)), z, timing=timing).run)
    debugger.resume()
    np.testing.assert_array_equal(debugger.values("z"), z)


def test_running_to_the_first_nan_or_infinity():
    @kernel
    def logarithm(x, z):
        tile = Tensor("UB")
        for i in each_tile(4):
            tile.load(x[i])
            z[i].load(vln(vexp(tile, tile)()[0], tile)()[0])
            vln(vmuls(tile, -1, tile)()[0], tile)()

    x = -np.ones((4, 8), np.float16)
    x[1, 5] = 12
    debugger = Debugger(logarithm[1](x, np.zeros_like(x)).run)
    stop = debugger.run_to_nan()
    assert (stop.instruction, stop.row, debugger.values("tile")[5]) == ("vexp", 7, np.inf)
    assert debugger.run_to_nan(infinity=False).row == 11
    assert debugger.run_to_nan().reason == "end, with no NaN or infinity"


def test_it_opens_on_a_deadlock_with_values():
    @kernel
    def stuck(x, z):
        tile = Tensor("UB")
        tile.load(x)
        wait_flag("PIPE-MTE2", "PIPE-V", 3)
        z.load(vexp(tile, tile)()[0])

    x = random(8)
    with pytest.raises(DeadlockError) as error:
        stuck[2](x, np.zeros_like(x))
    debugger = Debugger(error.value.profile.run)
    assert (debugger.stop.reason, debugger.stop.line) == ("deadlock", line_of(stuck, "wait_flag"))
    assert debugger.pipes.state.tolist() == ["done", "blocked", "blocked"]
    assert "needs a set_flag with id 3" in debugger.text()
    np.testing.assert_array_equal(debugger.values("tile"), x)
    debugger.timeline.row = 1
    assert (debugger.stop.core, debugger.stop.row) == ("AIV1", 4)
    assert debugger.step().reason == debugger.finish().reason == "deadlock"
    assert debugger.step_back().row == 4


def test_it_opens_where_nothing_ran():
    with Chip() as empty:
        pass
    with pytest.raises(DeadlockError) as error, Chip():  # noqa: PT012
        for own, other in ("AIC0", "AIV0"), ("AIV0", "AIC0"):
            with Core(own):
                wait_flag("PIPE-S", "PIPE-S", 0, from_core=other)
                set_flag("PIPE-S", "PIPE-S", 0, to_core=other)
    for profile, reason in (empty.profile, "end"), (error.value.profile, "deadlock"):
        debugger = Debugger(profile.run)
        assert debugger.step().reason == debugger.step_back().reason == debugger.resume().reason == reason
        assert reason in debugger.still()
        assert debugger.widget.children
        debugger.close()


def test_the_timeline_follows_and_leads():
    debugger, profile, *_ = launch_add()
    timeline = debugger.timeline
    timeline.window = 0, profile.duration_us / 10
    stop = debugger.step(25)
    assert (timeline.row, timeline.cursor) == (stop.row, profile.events.start_us[stop.row])
    assert timeline.window[0] < timeline.cursor < timeline.window[1]
    timeline.row = 2
    assert debugger.stop.instruction == "vadd"
    timeline.cursor = 10 / 1850
    assert debugger.stop.cycle == 10


def test_wrong_requests_say_what_there_is(tmp_path):
    debugger, profile, *_ = launch_add()
    timed = kernels.add[1](*[Tensor("GM", "FP16", [64], "ND") for _ in range(3)])
    profile.save(tmp_path / "saved")
    for wrong, message in [
        (lambda: debugger.break_at(1), "Line 1 issues no instruction. Try line"),
        (lambda: debugger.break_at(1, file="other.py"), "The files are .*kernels.py"),
        (lambda: debugger.break_at(instruction="mmad"), "It has .*load, vadd"),
        (lambda: debugger.break_at(range="copy"), "It has none"),
        (lambda: debugger.break_at(cycle=10**9), "the run has"),
        (lambda: debugger.focus("AIC0"), "The cores are AIV0, AIV1"),
        (lambda: debugger.values("w"), "It has x, y, z, a, b, c"),
        (lambda: Debugger(timed.run).values("a"), "only timed"),
        (lambda: Debugger(read(tmp_path / "saved").run), "read from files"),
    ]:
        with pytest.raises(ValueError, match=message):
            wrong()


def test_a_table_lists_the_indices_of_the_part_asked_for():
    values = np.arange(60).reshape(3, 4, 5)
    rows, columns, cells = grids.corner(*grids.picked(values, "-1, 1:3, 3:"), 8, 8)
    assert (rows, columns, np.array(cells).tolist()) == (["2, 1", "2, 2"], ["3", "4"], [[48, 49], [53, 54]])
    rows, columns, cells = grids.corner(*grids.picked(values.ravel(), "10:"), 2, 2)
    assert (rows, columns, np.array(cells).tolist()) == (["10", "12"], ["+0", "+1"], [[10, 11], [12, 13]])
    with pytest.raises(ValueError, match="an index or a slice"):
        grids.picked(values, "print(1)")


def test_a_heat_map_keeps_one_nan_and_one_outlier_in_sight():
    values = np.zeros((100, 100), np.float16)
    values[3, 97], values[60, 2] = np.nan, -8
    heat = grids.heat(values, 2, 2, 4)
    assert (heat.level.tolist(), heat.greatest) == ([[0, grids.NOT_FINITE], [-4, 0]], 8)


@kernel
def copy_rows(x, z):
    tile = Tensor("UB")
    for i in each_tile(8):
        tile.load(x[i])
        z[i, :32].load(vexp(tile, tile)()[0][:32])


def test_a_stop_says_its_pass_and_slices_and_where_the_nan_is():
    x = np.zeros((8, 64), np.float32)
    x[6, 50] = np.nan
    debugger = copy_rows[1](x, np.zeros_like(x)).debug()
    assert debugger.run_to_nan().detail == "pass 7 of 8, x[6]; the first is nan at [50] of its output"
    assert 'msot-not-finite">nan' in debugger.values_panel().still()
    assert debugger.step(2).detail == "pass 7 of 8, z[6, 0:32], tile[0:32]"


def test_close_values_read_apart():
    x = np.array([[100000, 100001, 0.1, 1e30] * 16] * 8, np.float32)
    shown = copy_rows[1](x, np.zeros_like(x)).debug().values_panel().still()
    assert all(f">{text}<" in shown for text in ("100000", "100001", "0.1", "1e+30"))
