"""The numpy type that holds each dtype, and conversions that round as the chip does."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from msot_jupyter.hardware.dtypes import BITS

# Types narrower than a byte take one byte an element.
NUMPY_TYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(np.bool_),
    "UINT1": np.dtype(np.uint8),
    "UINT2": np.dtype(ml_dtypes.uint2),
    "INT4": np.dtype(ml_dtypes.int4),
    **{name: np.dtype(name.lower()) for name in BITS if "INT" in name and BITS[name] >= 8},
    "FP16": np.dtype(np.float16),
    "BF16": np.dtype(ml_dtypes.bfloat16),
    "FP32": np.dtype(np.float32),
}
FLOATS = ("FP16", "BF16", "FP32")
_NAMES = {held: name for name, held in NUMPY_TYPES.items() if name != "UINT1"}
_ROUNDINGS = {"nearest": np.rint, "trunc": np.trunc}


def dtype_name(held: np.dtype[Any]) -> str | None:
    """The chip's name for a numpy type, in either byte order, if the chip has that type."""
    return _NAMES.get(held if held.isnative else held.newbyteorder())


def limits(dtype: str) -> tuple[int, int]:
    """The least and the greatest value of an integer dtype."""
    bits = 1 if dtype == "BOOL" else BITS[dtype]
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if dtype.startswith("INT") else (0, (1 << bits) - 1)


def cast(values: ArrayLike, dtype: str, rounding: str = "nearest") -> NDArray[Any]:
    """`values` as `dtype`.

    To a float: the nearest, ties to even, and infinity past the largest. To an integer: by `rounding`,
    which is "nearest" (ties to even) or "trunc" (toward zero); out of range it saturates, and NaN gives 0.
    """
    source, held = np.asarray(values), NUMPY_TYPES[dtype]
    with np.errstate(all="ignore"):
        if dtype in FLOATS or dtype == "BOOL":
            return source.astype(held)
        low, high = limits(dtype)
        if source.dtype.kind in "iu":
            own = np.iinfo(source.dtype)
            return np.asarray(source.clip(max(low, own.min), min(high, own.max))).astype(held)
        whole = np.nan_to_num(_ROUNDINGS[rounding](source.astype(np.float64)))
        # The greatest 64-bit integers have no float64, so they cannot be clipped to.
        return np.asarray(np.where(whole >= high, held.type(high), np.maximum(whole, low).astype(held)))
