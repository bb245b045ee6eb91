"""view and reshape, and slices that start past a tensor's end."""

import numpy as np
import pytest

from msot_jupyter import Chip, ModelError, Tensor, block_idx, each_tile, kernel, vadds
from msot_jupyter.model.tracing.loops import tracing

DATA = np.arange(4 * 32, dtype=np.float32).reshape(4, 32)


@pytest.mark.parametrize(
    "look",
    [
        lambda t, _: t.reshape(8, 16)[3:],
        lambda t, _: t[1:3].reshape([-1])[8:],
        lambda t, names: t.view(names[np.int32])[2],
        lambda t, names: t[1:, 8:24].view(names[np.uint8])[:, 32:],
        lambda t, names: t[2:, 16:].view(names[np.int64]),
        lambda t, names: t.view(names[np.int16]).reshape(16, 16)[5].view(names[np.int32]),
    ],
)
@pytest.mark.parametrize("in_ub", [False, True])
def test_a_view_sees_what_numpy_does(look, in_ub):
    names = {np.int16: "INT16", np.int32: "INT32", np.int64: "INT64", np.uint8: "UINT8"}

    @kernel
    def copy(x, y):
        tile = Tensor("UB")
        tile.load(x if in_ub else look(x, names))
        y.load(look(tile, names) if in_ub else tile)

    expected = look(DATA, {kind: kind for kind in names})
    out = np.zeros_like(expected)
    assert copy[1](DATA, out).check().empty
    np.testing.assert_array_equal(out, expected)


def test_a_write_through_a_view_changes_the_tensor_in_traced_blocks(traced):
    @kernel
    def double(x, y):
        tile = Tensor("UB")
        tile.load(x[block_idx()])
        bits = tile[8 * block_idx() :].view("INT32")
        vadds(bits, 1 << 23, bits)()
        y.reshape(-1)[block_idx() * 32 :][:32].load(tile)

    out = np.zeros_like(DATA)
    double[4](DATA + 1, out)
    assert traced == [12]
    np.testing.assert_array_equal(out, (DATA + 1) * (1 + (np.arange(32) >= 8 * np.arange(4)[:, None])))


@pytest.mark.parametrize(
    ("look", "message"),
    [
        (lambda t: t.reshape(5, -1), r"cannot reshape \[4, 32\] to \[5, -1\]"),
        (lambda t: t[:, :8].reshape(32), "slice with gaps"),
        (lambda t: t[:, ::2].view("FP32"), "last axis must be unbroken"),
        (lambda t: t[:, 1:5].view("FP32"), "starts 2 bytes into an element"),
        (lambda t: t.view("INT4"), "whole bytes"),
        (lambda t: t.view("half"), "unknown dtype"),
        (lambda _: Tensor("UB").view("FP16"), "no size yet"),
    ],
)
def test_a_view_that_cannot_be_is_refused(look, message):
    with pytest.raises(ModelError, match=message), Chip():
        look(Tensor("GM", "FP16", [4, 32], "ND"))


@pytest.mark.parametrize("when", ["never", "wherever safe"])
@pytest.mark.parametrize(
    ("target", "is_lost"),
    [
        (lambda z, i: z.reshape(-1)[i * 96 : i * 96 + 32], True),
        (lambda z, i: z[i : i + 1, i * 16 : i * 16 + 32] if i > 1 else z[i], True),
        (lambda z, i: z[i, : 32 * (i < 2)], False),  # an empty slice that skips some blocks
    ],
)
def test_a_store_past_the_end_is_a_finding(target, is_lost, when):
    @kernel
    def scatter(x, z):
        tile = Tensor("UB")
        tile.load(x[block_idx()])
        target(z, block_idx()).load(tile)

    with tracing(when):
        findings = scatter[4](DATA, np.zeros_like(DATA)).check()
    lost = findings[findings.message.str.contains("starts past the end")]
    assert lost.severity.tolist() == ["error"] * is_lost


@pytest.mark.parametrize("when", ["never", "wherever safe"])
def test_a_pass_that_is_wholly_past_the_end_loses_nothing(when):
    @kernel
    def copy(x, z):
        tile = Tensor("UB", "FP32", [32], "ND")
        for i in each_tile(6):
            tile.load(x[i * 32 : i * 32 + 32])
            z[i * 32 : i * 32 + 32].load(tile)

    with tracing(when):
        assert copy[1](DATA.ravel(), np.zeros(128, np.float32)).check().empty
