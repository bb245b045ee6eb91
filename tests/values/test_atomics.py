"""Atomic stores: their values, and what the sanitizer makes of them."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from msot_jupyter import (
    Chip,
    Core,
    ModelError,
    Tensor,
    block_idx,
    kernel,
    mmad,
    scalar_work,
    set_flag,
    wait_flag,
)


@kernel
def fold(x, z, atomic):
    tile = Tensor("UB")
    tile.load(x[block_idx()])
    z.load(tile, atomic=atomic)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32, np.int8, np.int16, np.int32])
@pytest.mark.parametrize(("atomic", "expected"), [("add", np.sum), ("max", np.max), ("min", np.min)])
def test_every_block_counts_and_so_does_what_was_there(atomic, expected, dtype):
    rows = np.random.default_rng(0).integers(-2, 3, (61, 32))
    z = rows[0].astype(dtype)
    profile = fold[60](rows[1:].astype(dtype), z, atomic)
    assert z.astype(int).tolist() == expected(rows, axis=0).tolist()
    assert profile.check().empty


def test_plain_stores_race_and_the_cure_names_atomics():
    found = fold[2](np.ones((2, 32), "f4"), np.zeros(32, "f4"), None).check()
    assert found.kind.tolist() == ["WAW"]
    assert 'atomic="add"' in found.message[0]


def test_a_sum_from_the_cube_is_rounded_before_it_is_added():
    @kernel(kind="cube")
    def product(x, y, z):
        a, b = Tensor("L0A"), Tensor("L0B")
        a.load(x)
        b.load(y)
        z.load(mmad(a, b, Tensor("L0C"), True)()[0], atomic="add")

    z = np.ones((1, 1), "f2")
    product[1](np.array([[2048, 1]], "f2"), np.ones((2, 1), "f2"), z)
    assert z.item() == 2048  # 2049 rounds down, twice


def test_a_workspace_must_be_cleared_first():
    with pytest.raises(ModelError, match="reads `z`, which has no values"):
        fold[2](np.ones((2, 32), "f4"), Tensor("GM", "FP32", [32], "ND"), "add")


@pytest.mark.parametrize("unordered", [None, 0, 1, 2])
@pytest.mark.parametrize("access", ["read", "write"])
def test_a_plain_access_must_wait_for_every_atomic_store(access, unordered):
    with Chip() as chip:
        total, tile = Tensor("GM", "FP32", [32], "ND"), Tensor("UB", "FP32", [32], "ND", is_inited=True)
        pipe = "PIPE-MTE2" if access == "read" else "PIPE-MTE3"
        for core in range(3):
            with Core("AIV", core):
                scalar_work(1 + 5000 * core)
                set_flag("PIPE-S", "PIPE-MTE3", 0)
                wait_flag("PIPE-S", "PIPE-MTE3", 0)
                total.load(tile, atomic="add")
                if core != unordered:
                    set_flag("PIPE-MTE3", pipe, 0, to_core=3)
        with Core("AIV3"):
            for core in {0, 1, 2} - {unordered}:
                wait_flag("PIPE-MTE3", pipe, 0, from_core=core)
            tile.load(total) if access == "read" else total.load(tile)
    races = chip.profile.check().query("check == 'racecheck'")
    assert len(races) == (unordered is not None)
    assert all(f"load on AIV{unordered} " in message for message in races.message)
    assert races.message.str.contains(r"only one is atomic \(on .*\); .*add set_flag").all()


@pytest.mark.parametrize(
    ("target", "dtype", "atomic", "message"),
    [
        (("GM", [32]), "FP32", True, "atomic is 'add', 'max' or 'min', not True"),
        (("UB", [32]), "FP32", "add", "not UB to UB"),
        (("GM", [32]), "INT64", "add", "not INT64"),
        (("GM", [64]), "FP32", "add", "slice it"),
    ],
)
def test_what_cannot_be_atomic_is_refused(target, dtype, atomic, message):
    with pytest.raises(ModelError, match=message), Chip():
        Tensor(target[0], dtype, target[1], "ND").load(Tensor("UB", dtype, [32], "ND", True), atomic=atomic)
