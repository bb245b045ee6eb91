"""What one instruction costs under timing="mskpp"."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware import mskpp_costs as costs
from msot_jupyter.hardware.core import CUBE_MACS_PER_CYCLE
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.hardware.mskpp_costs import Curve

_KIB = 1024
# msKPP knows the rate of a load from ND to NZ at these sizes, and interpolates between them.
_MEASURED_SIZES = np.r_[4:128:4, 128:193:8] * _KIB


def cycles(
    name: str,
    dtype: str,
    out_dtype: str,
    work: NDArray[np.int64],
    *,
    repeat: int = 1,
    converts: bool = False,
    hit_ratio: float = 0.0,
) -> NDArray[np.int64]:
    """Whole cycles for each amount of `work`: at least one. Only from ND to NZ can more work take fewer.

    `name` is a path such as "GM_TO_UB" (work in bytes), "mmad" (m * k * n) or a vector instruction
    (elements). `converts` says that a transfer changes the format on the way.
    """
    if name in costs.RATES_BY_REPEAT:
        time = work / rate_at_repeat(costs.RATES_BY_REPEAT[name], repeat)
    elif name == "GM_TO_L1" and converts:
        time = nd_to_nz_time(work)
    elif name in costs.TRANSFERS:
        curves = costs.CONVERTING_TRANSFERS if converts else costs.TRANSFERS
        time = curve_time(curves.get(name, costs.TRANSFERS[name]), work)
    elif name == "mmad":
        time = curve_time(costs.MMAD, work * (CUBE_MACS_PER_CYCLE["FP16"] / CUBE_MACS_PER_CYCLE[dtype]))
    else:
        time = curve_time(vector_curve(name, dtype, out_dtype), work)
    if name in costs.CACHED_PATHS:
        time = time / (hit_ratio + (1 - hit_ratio) / costs.MISS_SLOWDOWN)
    whole: NDArray[np.int64] = np.maximum(np.ceil(time), 1).astype(np.int64)
    return whole


def curve_time(curve: Curve, work: NDArray[Any]) -> NDArray[np.float64]:
    """Cycles before they are rounded up."""
    sizes = [0, *curve.knots]
    time: NDArray[np.float64] = np.interp(work, sizes, [0, *curve.knots.values()])
    np.maximum(time, work / curve.rate, out=time, where=work > sizes[-1])
    return time


def nd_to_nz_pieces(size: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The bytes that the curve prices, the number of further pieces, and the number of stalls.

    msKPP's figures are those of a load cut into blocks of 64 KiB and a tail of up to three pieces: 32 KiB,
    16 KiB and the rest. A third piece in the tail stalls, as does every piece of the load after its third.
    """
    blocks, half_block = size // (64 * _KIB), size // (32 * _KIB) % 2
    small_pieces = size // (16 * _KIB) % 2 + (size % (16 * _KIB) > 0)
    tail = half_block + small_pieces
    stalls = np.maximum(tail + np.maximum(blocks, 1) - 3, 0)
    whole = size - size % (32 * _KIB)
    return np.where(whole, whole, np.minimum(size, 16 * _KIB)), small_pieces - (whole == 0), stalls


def nd_to_nz_time(work: NDArray[Any]) -> NDArray[np.float64]:
    """Cycles before they are rounded up. Past its largest size, msKPP repeats the last 32 KiB of rates."""
    priced, *counts = nd_to_nz_pieces(_MEASURED_SIZES)
    times = curve_time(costs.CONVERTING_TRANSFERS["GM_TO_L1"], priced) + np.dot(costs.ND_TO_NZ, counts)
    largest, period = _MEASURED_SIZES[-1], 32 * _KIB
    like = np.where(work > largest, largest - period + work % period, work)
    time: NDArray[np.float64] = work / np.interp(like, _MEASURED_SIZES, _MEASURED_SIZES / times)
    return time


def rate_at_repeat(rates: Mapping[int, float], repeat: int) -> float:
    """The repeats share a start-up cost, so the time of a byte is linear in 1 / repeat between knots."""
    return 1 / float(np.interp(-1 / repeat, [-1 / at for at in rates], [1 / rate for rate in rates.values()]))


@cache
def _vector_curves() -> dict[str, dict[tuple[str, str], Curve]]:
    curves: dict[str, dict[tuple[str, str], Curve]] = {}
    for curve, names_by_dtypes in costs.VECTOR:
        for dtypes, names in names_by_dtypes.items():
            dtype, _, out_dtype = dtypes.partition(">")
            for name in names.split():
                curves.setdefault(name, {})[dtype, out_dtype or dtype] = curve
    return curves


@cache
def vector_curve(name: str, dtype: str, out_dtype: str) -> Curve:
    """The curve of these dtypes, or else of the same instruction on the dtypes most like them."""
    curves = _vector_curves().get(name)
    if curves is None:
        raise ValueError(f"msKPP has no cost for {name}")

    def distance(dtypes: tuple[str, str]) -> tuple[int, ...]:
        given, result = dtypes
        widths = abs(BITS[given] - BITS[dtype]), abs(BITS[result] - BITS[out_dtype])
        return widths[0], given != dtype, widths[1], result != out_dtype

    return curves[min(curves, key=distance)]
