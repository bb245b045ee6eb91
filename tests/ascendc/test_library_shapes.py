"""Folding and merging have ragged ends, so they are tried on many shapes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import ascendc

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

// The sums along each axis, and then each row's k greatest, 1024 apart. The kernel is named as a function is.
__global__ __vector__ void abs(float* x, float* y, uint32_t rows, uint32_t pitch, uint32_t n, int k) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer(x), out.SetGlobalBuffer(y);
    LocalMemAllocator<> ub;
    auto src = ub.Alloc<float>(rows * pitch), dst = ub.Alloc<float>(4096);
    uint32_t whole[] = {rows, pitch};
    DataCopy(src, in, rows * pitch);
    Duplicate(dst, 0, 4096);
    PipeBarrier<PIPE_ALL>();
    Sum(dst, src, {rows, pitch, n});
    ReduceSum<float, Pattern::Reduce::RA>(dst[1024], src, whole, true);
    TopK(dst[2048], dst[3072].ReinterpretCast<int>(), src, {}, {}, k, {}, {int(rows), int(pitch), int(n)});
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, dst, 4096);
}
"""


@pytest.fixture(scope="module")
def kernel():
    return ascendc.compile(SOURCE).abs


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(rows=st.integers(1, 11), n=st.integers(1, 1024), k=st.integers(1, 80))
def test_sums_and_top_k_match_numpy(kernel, rows, n, k):
    k, pitch = min(k, n), -(-n // 32) * 32
    x, y = np.random.default_rng(n).integers(-99, 99, (rows, pitch)).astype("f4"), np.zeros((4, 1024), "f4")
    kernel[1](x, y, rows, pitch, n, k)
    np.testing.assert_array_equal(y[0, :rows], x[:, :n].sum(1))
    np.testing.assert_array_equal(y[1, :pitch], x.sum(0))
    best, places = (one[: rows * -(-k // 8) * 8].reshape(rows, -1)[:, :k] for one in (y[2], y[3].view("i4")))
    order = np.argsort(-x[:, :n], kind="stable")[:, :k]
    np.testing.assert_array_equal(places, order)
    np.testing.assert_array_equal(best, np.take_along_axis(x, order, 1))
