"""The expected hashes and bit patterns are those of opbase's C++."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter import tiling
from msot_jupyter.tiling import bfloat16, fp16_t


@pytest.mark.parametrize(
    ("data", "by_default", "with_zero"),
    [
        (b"", 0x737948B2, 0),
        (b"a", 0x27ABCE35, 0x3C2569B2),
        (b"abc", 0x9C839A96, 0xB3DD93FA),
        (b"abcd", 0x0FA3CC78, 0x43ED676A),
        (b"abcde", 0x7DF763F6, 0x0C3D1DCF),
        (b"hello", 0x2F4DB37B, 0x5844DA46),
        (np.frombuffer(b"12345678", np.int32), 0xDFBA3D37, 0x91B313CE),
        (b"hello world", 0x34A1A517, 0x44E14905),
    ],
)
def test_murmur_hash(data, by_default, with_zero):
    assert (tiling.murmur_hash(data), tiling.murmur_hash(data, 0)) == (by_default, with_zero)


@pytest.mark.parametrize(
    ("value", "half", "brain"),
    [
        (1, 0x3C00, 0x3F80),
        (0.1, 0x2E66, 0x3DCD),
        (3.14159274, 0x4248, 0x4049),
        (-0.0, 0x8000, 0x8000),
        (1.00390625, 0x3C04, 0x3F80),
        (1.01171875, 0x3C0C, 0x3F82),
        (2049, 0x6800, 0x4500),
        (2051, 0x6802, 0x4500),
        (2**-24, 0x0001, 0x3380),
        (2**-25, 0x0000, 0x3300),
        (65520, 0x7BFF, 0x4780),
        (70000, 0x7BFF, 0x4789),
        (np.finfo(np.float32).max, 0x7BFF, 0x7F80),
        (math.inf, 0x7BFF, 0x7F80),
        (-math.inf, 0xFBFF, 0xFF80),
        (math.nan, 0x7BFF, 0x7FC0),
    ],
)
def test_bit_patterns(value, half, brain):
    assert fp16_t(value).bits == half
    assert np.array(bfloat16(value)).view(np.uint16) == brain


@given(st.floats(-65504, 65504, width=32))
def test_fp16_t_is_a_half_within_its_range(value):
    assert float(fp16_t(value)) == float(np.float16(value))


def test_fp16_t_saturates_and_has_an_ordinary_top_exponent():
    assert fp16_t(60000) + fp16_t(60000) == fp16_t(1) / 0 == 65504
    patterns = (0x7C00, 0x7E00, 0x7FFF, 0xFC00)
    assert [float(fp16_t.from_bits(bits)) for bits in patterns] == [65536, 98304, 131008, -65536]


def test_fp16_t_is_a_number():
    three = fp16_t(3)
    assert [1 - three, three - 1, 6 / three, 2 * three, -three, abs(-three)] == [-2, 2, 2, 6, -3, 3]
    assert 2 < three <= fp16_t(3)
    assert {three, 3.0} == {3}
    assert not fp16_t(-0.0)
    assert [int(fp16_t(2.5)), int(fp16_t(2.7))] == [2, 3]
    assert [fp16_t(300).astype("INT8"), fp16_t(-2.5).astype("UINT8")] == [127, 0]


def test_cast_traits():
    values = np.array([2.7, -2.7, 2051, 1e9], np.float32)
    assert tiling.cast_trait_b32_to_int32(values).tolist() == [2, -2, 2051, 10**9]
    assert tiling.cast_trait_b32_to_int16(values, mask=[1, 0, 1, 1]).tolist() == [2, 0, 2051, 32767]
    assert tiling.cast_trait_b32_to_b16(values)[2:].tolist() == [2052, math.inf]
    brain = tiling.cast_trait_b32_to_b16(values, "BF16", mask=3)
    assert tiling.cast_trait_b16_to_b32(brain).tolist() == [2.703125, -2.703125, 2048, 0]
    assert tiling.cast_trait_b16_to_int8(values[:3].astype(np.float16), "UINT8").tolist() == [2, 0, 255]
    with pytest.raises(TypeError, match="FP16 or BF16, not of float32"):
        tiling.cast_trait_b16_to_b32(values)
    with pytest.raises(TypeError, match="not to INT8"):
        tiling.cast_trait_b32_to_b16(values, "INT8")


@pytest.mark.parametrize("dtype", [np.float16, bfloat16, np.float32])
def test_loads_widen_and_zero_the_other_lanes(dtype):
    source = np.arange(100).astype(dtype)
    register = tiling.load_one_tensor_for_dtype_t(source, 3, offset=16)
    assert register.dtype == np.float32
    assert register.tolist() == [16, 17, 18] + [0] * 61
    assert tiling.load_unalign_one_tensor(source, offset=98).tolist() == [98, 99] + [0] * 62


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (np.float16, [3, -1.5, 2052]),
        (bfloat16, [3, -1.5, 2048]),
        (np.int32, [2, -1, 2051]),
        (np.int16, [2, -1, 2051]),
        (np.int8, [2, -1, 127]),
        (np.uint8, [2, 0, 255]),
    ],
)
def test_stores_convert_and_keep_the_other_elements(dtype, expected):
    target = np.full(36, 9, dtype)
    tiling.store_one_tensor_for_dtype_t(target, [2.9999, -1.5, 2051, 5], mask=3, offset=32)
    assert target[31:].tolist() == [9, *expected, 9]


def test_bad_accesses_are_refused():
    floats = np.zeros(20, np.float16)
    tiling.store_unalign_one_tensor(floats, np.ones(64), offset=19)
    assert floats[-2:].tolist() == [0, 1]
    with pytest.raises(ValueError, match="multiple of 32 bytes"):
        tiling.load_one_tensor_for_dtype_t(floats, offset=3)
    for mask, offset in (21, 0), (None, 20), (1, -1):
        with pytest.raises(IndexError, match="outside an array of 20"):
            tiling.load_unalign_one_tensor(floats, mask, offset)
    with pytest.raises(TypeError, match="not of int32"):
        tiling.store_unalign_one_tensor(np.zeros(64, np.int32), np.ones(64))
    with pytest.raises(ValueError, match="up to 64 lanes"):
        tiling.store_unalign_one_tensor(floats, np.ones(65))
