"""The tilings that Python and host code get."""

from math import ceil
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import ModelError, ascendc
from msot_jupyter.ascendc import matmul_tiling
from msot_jupyter.hardware.chips import DEFAULT_CHIP, find_chip
from msot_jupyter.hardware.dtypes import BITS

HOST = r"""
#include "tiling/tiling_api.h"
#include "kernel_operator.h"
using namespace matmul_tiling;
__global__ __cube__ void show(TCubeTiling t) {
    AscendC::printf("%d cores, %d by %d by %d, M %d, order %d\n", t.usedCoreNum, t.singleCoreM, t.singleCoreN, t.singleCoreK, t.M, t.iterateOrder);
}
int main() {
    MultiCoreMatmulTiling api(*platform_ascendc::PlatformAscendCManager::GetInstance());
    api.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    api.SetDim(4), api.SetOrgShape(20, 16, 4096), api.SetShape(16, -1, -1);
    api.EnableMultiCoreSplitK(true), api.SetTraverse(MatrixTraverse::FIRSTN);
    TCubeTiling tiling;
    api.GetTiling(tiling);
    auto kernel = show;
    kernel<<<1, nullptr, nullptr>>>(tiling);
    api.SetBufferSpace(-1, 512);
    printf("result %ld\n", api.GetTiling(tiling));
}
"""


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    shape=st.tuples(*[st.integers(1, 20_000)] * 3),
    dtype=st.sampled_from(["FP16", "FP32", "INT8", "INT4"]),
    cores=st.integers(1, 48),
    bias=st.booleans(),
    in_ub=st.booleans(),
)
def test_a_tiling_meets_the_documented_limits(
    *, shape: Any, dtype: str, cores: int, bias: bool, in_ub: bool
) -> None:
    t = matmul_tiling(*shape, dtype, cores=cores, bias=bias, result_in_ub=in_ub)
    room = find_chip(DEFAULT_CHIP).capacity
    a, b = (t[side] * t["baseK"] * BITS[dtype] // 8 for side in ("baseM", "baseN"))
    assert t["usedCoreNum"] == ceil(t["M"] / t["singleCoreM"]) * ceil(t["N"] / t["singleCoreN"]) <= cores
    assert t["singleCoreK"] == t["Ka"]
    assert all(t[f"base{axis}"] % 16 == 0 for axis in "MNK")
    assert 0 < a * t["dbL0A"] <= room["L0A"]
    assert 0 < b * t["dbL0B"] <= room["L0B"]
    assert 0 < t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= room["L0C"]
    assert a * t["depthA1"] + b * t["depthB1"] + t["baseN"] * 4 * bias <= room["L1"]
    assert t["depthA1"] / (t["stepM"] * t["stepKa"]) in (1, 2)


def test_a_large_product_gets_the_recommended_block_and_every_core() -> None:
    t = matmul_tiling(8192, 8192, 8192, cores=24)
    assert (t["baseM"], t["baseN"], t["baseK"], t["usedCoreNum"]) == (128, 256, 64, 24)
    assert bytes(t)[:8] == bytes([24, 0, 0, 0, 0, 32, 0, 0])


def test_host_code_gets_a_tiling_or_the_reason(capsys: pytest.CaptureFixture[str]) -> None:
    ascendc.compile(HOST).main()
    printed = capsys.readouterr().out
    assert "4 cores, 16 by 16 by 1024, M 20, order 1" in printed
    assert "MatmulApi Tiling fails: no block" in printed
    assert "result -1" in printed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"m": 0}, "positive"),
        ({"k": 1.5}, "whole"),
        ({"dtype": "FP64"}, "multiplies"),
        ({"base": (256, 256)}, "L0C"),
    ],
)
def test_a_bad_request_is_refused(given: Any, message: str) -> None:
    with pytest.raises(ModelError, match=message):
        matmul_tiling(**{"m": 512, "n": 512, "k": 512} | given)
