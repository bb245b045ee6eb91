"""Buffers, the order of effects, and the user's arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import (
    DeadlockError,
    ModelError,
    Tensor,
    each_tile,
    kernel,
    mmad,
    vadd,
    vadds,
    vcadd,
    vconv,
    vgather,
    vmla,
    vmuls,
    wait_flag,
)
from msot_jupyter.execute.machine import Machine
from msot_jupyter.execute.plan import Plan
from tests.values import kernels
from tests.values.kernels import random


@pytest.mark.parametrize("timing", ["device", "mskpp"])
@pytest.mark.parametrize("without", [None, ("MTE2", "V"), ("V", "MTE3")])
def test_a_missing_flag_corrupts_the_result(without, timing):
    x, y, z = random(1024), random(1024, seed=1), np.zeros(1024, np.float32)
    kernels.flagged_add[2](x, y, z, without=without, sync="manual", timing=timing)
    assert np.array_equal(z, x + y) == (without is None)
    kernels.flagged_add[2](x, y, z, without=without, timing=timing)
    assert np.array_equal(z, x + y)


def test_loads_that_run_ahead_overwrite_what_is_still_needed():
    x, y, z = random(1024), random(1024, seed=1), np.zeros(1024, np.float32)
    kernels.flagged_add[1](x, y, z, without=("V", "MTE2"), sync="manual", timing="mskpp")
    assert np.isfinite(z).all()
    assert not np.array_equal(z, x + y)


def test_a_view_keeps_its_buffer_until_the_tensor_comes_round():
    @kernel
    def rotate(x, z, buffers):
        tile = Tensor("UB", buffers=buffers)
        tile.load(x[0])
        first = tile[:]
        tile.load(x[1])
        z[0].load(first)
        tile.load(x[2])
        z[1].load(first)

    x, z = np.arange(3, dtype=np.float32)[:, None], np.zeros((2, 1), np.float32)
    for buffers, expected in (1, [1, 2]), (2, [0, 2]), (3, [0, 0]):
        rotate[1](x, z, buffers)
        assert z.ravel().tolist() == expected


def test_each_core_has_its_own_copy_of_a_tensor_declared_outside():
    tile = Tensor("UB", buffers=2)

    @kernel
    def through(x, z):
        for part in kernels.share(x.size[0], 16):
            tile.load(x[part])
            z[part].load(vadds(tile, 1, tile)()[0])

    x, z = random(256), np.zeros(256, np.float32)
    through[4](x, z)
    np.testing.assert_array_equal(z, x + 1)


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_a_scalar_tensor_has_the_value_that_issue_order_says(timing):
    @kernel
    def scale(x, factors, z):
        tile, factor = Tensor("UB"), Tensor("UB")
        tile.load(x)
        for i in each_tile(4):
            factor.load(factors[i])
            z[i].load(vmuls(tile, factor[0], Tensor("UB"))()[0])

    x, factors, z = random(8), random((4, 4096), seed=1), np.zeros((4, 8), np.float32)
    events = scale[1](x, factors, z, timing=timing).events
    starts_early = events.query("name == 'VMULS'").start_us.iloc[0] < events.end_us[1]
    assert starts_early == (timing == "mskpp")
    np.testing.assert_array_equal(z, factors[:, :1] * x)


def test_a_load_fills_part_of_a_larger_destination_and_the_rest_is_nan():
    @kernel
    def pad(x, z, cut):
        tile = Tensor("UB", "FP32", [3, 4], "ND")
        tile[cut].load(x)
        z.load(tile)

    z, n = np.zeros((3, 4), np.float32), np.nan
    for shape, cut, expected in [
        ((2, 2), ..., [[0, 1, n, n], [2, 3, n, n], [n] * 4]),
        ((4,), ..., [[0, 1, 2, 3], [n] * 4, [n] * 4]),
        ((4,), np.s_[:, 1:3], [[n, 0, 1, n], [n, 2, 3, n], [n] * 4]),
        ((2, 2), np.s_[::-2, ::3], [[2, n, n, 3], [n] * 4, [0, n, n, 1]]),
    ]:
        pad[1](np.arange(4, dtype=np.float32).reshape(shape), z, cut)
        np.testing.assert_array_equal(z, expected)


def test_formats_are_logical():
    @kernel(kind="cube")
    def through_nz(x, z):
        l1, a, b = Tensor("L1", format="NZ"), Tensor("L0A"), Tensor("L0B")
        l1.load(x)
        a.load(l1)
        b.load(l1, transpose=True)
        z.load(mmad(a, b, Tensor("L0C", "FP32", [20, 20], "NZ", is_inited=True))()[0])

    x, z = random((20, 40), np.float16), np.zeros((20, 20), np.float32)
    through_nz[1](x, z)
    np.testing.assert_allclose(z, x.astype(float) @ x.T.astype(float), atol=1e-4)


def test_results_of_another_shape_or_width_over_a_slice():
    @kernel
    def summary(x, sums, halves, part=...):
        tile, table = Tensor("UB"), Tensor("UB", "FP32", [4, 8], "ND")
        tile.load(x)
        vcadd(tile, table[:, 7:], 4)()
        halves[part].load(vconv(tile, table[:, :4], "FP16")()[0][part])
        sums.load(table[:, 7])

    x, sums, halves = random((4, 4)), np.zeros(4, np.float32), np.zeros((4, 4), np.float16)
    summary[1](x, sums, halves)
    np.testing.assert_allclose(sums, x.sum(1), rtol=1e-6)
    np.testing.assert_array_equal(halves, x.astype(np.float16))
    with pytest.raises(ModelError, match="uses part of a result that changed the shape or width"):
        summary[1](x, sums, halves, slice(1, 3))


def test_new_tensors_in_every_pass_share_memory_but_not_values():
    @kernel
    def fresh(x, z):
        for i in each_tile(200):
            tile = Tensor("UB", "FP32", [256], "ND")
            tile[i : i + 1].load(x[i : i + 1])
            z[i].load(tile)
            kernels.set_flag("PIPE-MTE3", "PIPE-MTE2", 0)
            wait_flag("PIPE-MTE3", "PIPE-MTE2", 0)

    x, z = random(200), np.zeros((200, 256), np.float32)
    simulation = fresh[1](x, z).run.simulation
    np.testing.assert_array_equal(z, np.where(np.eye(200, 256), x[:, None], np.nan))
    assert Plan(simulation).scratch_size == 1024


STEP = st.tuples(
    st.sampled_from("lsam"), *[st.integers(0, 2)] * 3, *[st.integers(0, 12)] * 3, st.integers(1, 4)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(STEP, max_size=25), st.sampled_from(["device", "mskpp"]))
def test_under_auto_sync_a_core_computes_what_issue_order_says(steps, timing):
    def play(x, z, tiles, load, add, times):
        for tile in tiles:
            load(tile, x)
        for at, (what, a, b, c, i, j, k, n) in enumerate(steps):
            one, other, out = tiles[a][i : i + n], tiles[b][j : j + n], tiles[c][k : k + n]
            if what == "l":
                load(out, x[i : i + n])
            elif what == "s":
                load(z[at, :n], one)
            elif what == "a":
                add(one, other, out)
            else:
                times(one, other[:1], out)
        for at, tile in enumerate(tiles):
            load(z[-1 - at], tile)

    @kernel
    def model(x, z):
        tiles = [Tensor("UB") for _ in range(3)]
        play(x, z, tiles, Tensor.load, lambda *three: vadd(*three)(), lambda *three: vmuls(*three)())

    x, (z, expected) = random(16), np.zeros((2, len(steps) + 3, 16), np.float32)
    play(x, expected, np.zeros((3, 16), np.float32), np.copyto, np.add, np.multiply)
    model[1](x, z, timing=timing)
    np.testing.assert_array_equal(z, expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("llsam"), *[st.integers(0, 2)] * 3), max_size=25), st.booleans())
def test_the_steps_that_a_launch_leaves_out_change_nothing(steps, is_manual):
    parts = np.s_[:], np.s_[:8], np.s_[8:]

    @kernel
    def model(x, z):
        tiles = [Tensor("UB", "FP32", [16], "ND") for _ in range(3)]
        for tile in tiles:
            tile.load(x[-1])
        for at, (what, a, b, part) in enumerate(steps):
            one, other = tiles[a][parts[part]], tiles[b][parts[part]]
            if what == "l":
                one.load(x[at, parts[part]])
            elif what == "s":
                z[at, parts[part]].load(one)
            else:
                (vadd if what == "a" else vmla)(one, one, other)()

    x, (z, every_step) = random((26, 16)), np.zeros((2, 26, 16), np.float32)
    simulation = model[1](x, z, sync="manual" if is_manual else "auto").run.simulation
    plan = Plan(simulation, is_watched=True)
    Machine(plan, {simulation.arguments[1].allocation: every_step}).run(0, len(plan.steps))
    np.testing.assert_array_equal(z, every_step)


def test_arrays_of_any_layout():
    x, y = random((2, 400))[0, ::-2], np.broadcast_to(np.array(1, ">f4"), 200)
    around = np.zeros((200, 2), ">f4")
    kernels.add[3](x, y, around[:, 1])
    np.testing.assert_array_equal(around, np.column_stack([np.zeros(200), x + 1]))
    x, z = np.asfortranarray(random((6, 9))), np.zeros((9, 6), np.float32).T
    kernels.add[3](x, x, z, tile=2)
    np.testing.assert_array_equal(z, 2 * x)
    kernels.add[3](*np.zeros((3, 0), np.float32))


def test_one_array_given_twice_is_one_tensor():
    x = random(500)
    expected = 2 * x
    kernels.add[3](x, x, x[:])
    np.testing.assert_array_equal(x, expected)


def test_wrong_arrays_are_refused_and_left_alone():
    x = random(100)
    before, locked = x.copy(), np.broadcast_to(x[:1], 50)
    for arrays, message in [
        ((x[:50], x[:50], x[25:75]), "writes `z`, which overlaps"),
        ((x[50:], x[50:], locked), "writes `z`, but that array is read-only"),
        ((x, x.astype(float), x), "`y` is an array of float64"),
        ((x, x, x.astype(np.float16)), "cannot turn FP32 into FP16"),
        ((x, Tensor("GM", "FP32", [100], "ND"), x), "reads `y`, which has no values"),
    ]:
        with pytest.raises(ModelError, match=message):
            kernels.add[2](*arrays)
    np.testing.assert_array_equal(x, before)


def test_nothing_is_written_past_an_array():
    @kernel
    def grow(z):
        z.size = [9]
        vadds(z, 1, z)()

    with pytest.raises(ModelError, match="goes past the end of the array `z`"):
        grow[1](np.zeros(8, np.float32))


@pytest.mark.parametrize("error", [DeadlockError, ModelError])
def test_a_run_that_fails_half_way_leaves_the_outputs_as_they_were(error):
    @kernel
    def fails(x, z):
        tile = Tensor("UB")
        tile.load(x)
        z.load(tile)
        tile.load(z)
        if error is DeadlockError:
            wait_flag("PIPE-MTE2", "PIPE-V", 0)
        vgather(tile, Tensor("UB"), offsets=tile)()

    z = np.arange(8, dtype=np.uint32)
    with pytest.raises(error):
        fails[1](np.full(8, 400, np.uint32), z)
    assert z.tolist() == list(range(8))
