"""Whole operators against numpy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16

from tests.values import kernels
from tests.values.kernels import random


def softmax_of(x):
    e = np.exp(x - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 3000), st.integers(1, 120), st.integers(16, 200), st.integers(1, 3))
def test_add_at_any_size_and_tiling(length, blocks, tile, buffers):
    x, y, z = random(length, np.float16), random(length, np.float16, 1), np.zeros(length, np.float16)
    kernels.add[blocks](x, y, z, tile=tile, buffers=buffers)
    np.testing.assert_array_equal(z, x + y)


@pytest.mark.parametrize("timing", ["device", "mskpp"])
@pytest.mark.parametrize("shape", [(37, 100), (8, 8), (1, 5), (9, 1)])
def test_softmax(shape, timing):
    x, z = random(shape), np.zeros(shape, np.float32)
    kernels.softmax[3](x, z, timing=timing)
    np.testing.assert_allclose(z, softmax_of(x.astype(float)), rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
def test_matmul_sums_in_fp32(dtype):
    x, y, z = random((70, 200), dtype), random((200, 45), dtype, 1), np.zeros((70, 45), np.float32)
    kernels.matmul[2](x, y, z)
    np.testing.assert_allclose(z, x.astype(float) @ y.astype(float), atol=1e-4)


def test_int8_matmul_is_exact():
    x, y = np.random.default_rng(0).integers(-128, 128, (2, 50, 50), np.int8)
    z = np.zeros((50, 50), np.int32)
    kernels.matmul[30](x, y, z)
    np.testing.assert_array_equal(z, x.astype(int) @ y.astype(int))


@pytest.mark.parametrize("blocks", [2, 30])
def test_attention_across_cube_and_vector_cores(blocks):
    q, k, v = (random((length, 32), np.float16, seed) for seed, length in enumerate([480, 40, 40]))
    out = np.zeros(q.shape, np.float32)
    kernels.attention[blocks](q, k, v, out)
    expected = softmax_of(q.astype(float) @ k.T.astype(float) / 32**0.5) @ v.astype(float)
    np.testing.assert_allclose(out, expected, atol=2e-3)
