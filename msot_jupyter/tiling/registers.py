"""opbase's cast traits, and its loads and stores that convert, on numpy arrays.

A register is an array of 64 float32. A mask is a count of leading lanes, or a bool for each lane.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from msot_jupyter.hardware.casts import cast, dtype_name
from msot_jupyter.hardware.dtypes import FLOATS
from msot_jupyter.tiling.platform import get_ub_block_size, get_vreg_size

Mask: TypeAlias = int | ArrayLike | None
_LANES = get_vreg_size() // 4


@dataclass(frozen=True)
class CastTrait:
    """Call it to convert an array as `vconv` would with this rounding. Masked-off lanes become 0.

    The hardware does not define a result out of an integer's range. Here it is the nearest limit.
    """

    sources: tuple[str, ...]
    targets: tuple[str, ...]
    rounding: str

    def __call__(self, values: ArrayLike, dtype: str | None = None, *, mask: Mask = None) -> NDArray[Any]:
        """`dtype` is one of `targets`; by default the first."""
        array, target = np.asarray(values), dtype or self.targets[0]
        _dtype_among(array, self.sources)
        if target not in self.targets:
            raise TypeError(f"this trait converts to {' or '.join(self.targets)}, not to {target}")
        result = cast(array, target, self.rounding)
        if mask is not None:
            result[..., ~_lanes(mask, array.shape[-1])] = 0
        return result


cast_trait_b16_to_b32 = CastTrait(("FP16", "BF16"), ("FP32",), "rint")
cast_trait_b32_to_b16 = CastTrait(("FP32",), ("FP16", "BF16"), "rint")
cast_trait_b32_to_int32 = CastTrait(("FP32",), ("INT32",), "trunc")
cast_trait_b32_to_int16 = CastTrait(("FP32",), ("INT16",), "trunc")
cast_trait_b16_to_int8 = CastTrait(("FP16",), ("INT8", "UINT8"), "trunc")


def load_one_tensor_for_dtype_t(
    source: NDArray[Any], mask: Mask = None, offset: int = 0
) -> NDArray[np.float32]:
    """A register from an array of floats, starting `offset` elements in, at a multiple of 32 bytes."""
    _check_aligned(source, offset)
    return load_unalign_one_tensor(source, mask, offset)


def store_one_tensor_for_dtype_t(
    target: NDArray[Any], register: ArrayLike, mask: Mask = None, offset: int = 0
) -> None:
    """Store a register, at a multiple of 32 bytes. Floats get the nearest value; integers are truncated."""
    _check_aligned(target, offset)
    # opbase takes 8-bit integers through half. Half holds them all, so truncating once gives the same.
    _store(target, (*FLOATS, "INT32", "INT16", "INT8", "UINT8"), register, mask, offset)


def load_unalign_one_tensor(source: NDArray[Any], mask: Mask = None, offset: int = 0) -> NDArray[np.float32]:
    """A register from any offset in an array of floats. Without a mask, lanes past the array's end are 0."""
    _dtype_among(source, FLOATS)
    lanes = _enabled_lanes(source, mask, offset, _LANES)
    register = np.zeros(_LANES, np.float32)
    register[lanes] = cast(source.flat[offset + lanes], "FP32")
    return register


def store_unalign_one_tensor(
    target: NDArray[Any], register: ArrayLike, mask: Mask = None, offset: int = 0
) -> None:
    """Store a register at any offset in an array of floats."""
    _store(target, FLOATS, register, mask, offset)


def _store(
    target: NDArray[Any], allowed: tuple[str, ...], register: ArrayLike, mask: Mask, offset: int
) -> None:
    dtype, values = _dtype_among(target, allowed), cast(register, "FP32")
    if values.ndim != 1 or values.size > _LANES:
        raise ValueError(f"a register has up to {_LANES} lanes, not the shape {values.shape}")
    lanes = _enabled_lanes(target, mask, offset, values.size)
    target.flat[offset + lanes] = cast(values[lanes], dtype, "rint" if dtype in FLOATS else "trunc")


def _dtype_among(array: NDArray[Any], allowed: tuple[str, ...]) -> str:
    dtype = dtype_name(array.dtype)
    if dtype is None or dtype not in allowed:
        raise TypeError(f"this takes an array of {' or '.join(allowed)}, not of {array.dtype}")
    return dtype


def _check_aligned(array: NDArray[Any], offset: int) -> None:
    if offset * array.itemsize % get_ub_block_size():
        raise ValueError(f"offset {offset} is not at a multiple of 32 bytes; use the unaligned function")


def _lanes(mask: int | ArrayLike, count: int) -> NDArray[np.bool_]:
    lanes = np.arange(count) < mask if isinstance(mask, int | np.integer) else np.asarray(mask, bool)
    if lanes.shape != (count,):
        raise ValueError(f"a mask is a count, or a bool for each of the {count} lanes")
    return lanes


def _enabled_lanes(array: NDArray[Any], mask: Mask, offset: int, count: int) -> NDArray[np.intp]:
    """The lanes that the mask enables."""
    lanes = np.flatnonzero(_lanes(max(array.size - offset, 1) if mask is None else mask, count))
    if lanes.size and not 0 <= offset < array.size - lanes[-1]:
        raise IndexError(f"lane {lanes[-1]} at offset {offset} is outside an array of {array.size} elements")
    return lanes
