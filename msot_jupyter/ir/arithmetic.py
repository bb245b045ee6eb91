"""What the instructions compute, where that is more than one numpy function.

Each takes the instruction's inputs in the order of its slots, then its old output if it accumulates, then
its option if that is a count. A result may be wider than the output: it is rounded once, when it is stored.
A ValueError says what is wrong with the data, in words that follow the instruction's name.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.core import CUBE_BLOCK, UB_BLOCK_BYTES

Array = NDArray[Any]
SORTED_RUN = 32  # elements that vbitsort puts in order


def wide(x: Array) -> Array:
    """In a type that holds a product of two elements exactly."""
    return x.astype(np.float32 if x.dtype == np.float16 else np.float64)


def relu(x: Array) -> Array:
    positive: Array = np.maximum(x, 0)
    return positive


def leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x >= 0, x, x * slope)


def shifted(shift: np.ufunc) -> Callable[[Array, Array], Array]:
    def compute(x: Array, bits: Array) -> Array:
        if bits < 0:
            raise ValueError(f"cannot shift by {bits}; shift the other way")
        result: Array = shift(x, bits)
        return result

    return compute


def reduction(combine: np.ufunc) -> Callable[[Array, int], Array]:
    def compute(x: Array, count: int) -> Array:
        length = x.shape[-1] if x.ndim else 1
        if length > count and length % count:
            raise ValueError(f"cannot split a last axis of {length} into groups of reduce_num={count}")
        result: Array = combine.reduce(x.astype(np.float32, copy=False).reshape(-1, min(count, length)), 1)
        return result

    return compute


def gathered(x: Array, offsets: Array, size: int = 0) -> Array:
    """`size` bytes of x, or one element, at each offset."""
    size = size or x.itemsize
    if offsets.dtype.kind not in "iu":
        raise ValueError(f"takes integer offsets, not {offsets.dtype}")
    at = offsets.astype(np.int64).ravel()
    wrong = at[(at < 0) | (at + size > x.nbytes) | (at % size != 0)]
    if len(wrong):
        raise ValueError(
            f"has offset {wrong[0]}, which is not a multiple of {size} within x's {x.nbytes} bytes"
        )
    return np.asarray(x.take(at[:, None] // x.itemsize + np.arange(size // x.itemsize)))


def gathered_blocks(x: Array, offsets: Array) -> Array:
    return gathered(x, offsets, UB_BLOCK_BYTES)


def transposed(x: Array) -> Array:
    return x.reshape(CUBE_BLOCK, CUBE_BLOCK).T


def compacted(x: Array, mask: Array, count: int) -> Array:
    kept = x[np.broadcast_to(mask != 0, x.shape)][:count]
    return np.pad(kept, (0, count - len(kept)))


def sorted_pairs(scores: Array, indices: Array) -> Array:
    scores, indices = np.atleast_1d(scores, np.broadcast_to(indices, scores.shape))
    held = indices.astype(scores.dtype)
    if (held != indices).any():
        raise ValueError(
            f"keeps each index as {scores.dtype}, which cannot hold {indices[held != indices][0]}"
        )
    run = np.broadcast_to(np.arange(scores.shape[-1]) // SORTED_RUN, scores.shape)
    order = np.lexsort((-wide(scores), run))
    return np.take_along_axis(np.stack([scores, held], -1), order[..., None], -2)


def merged_pairs(x: Array, y: Array) -> Array:
    if not x.ndim or not y.ndim or x.shape[:-1] != y.shape[:-1] or x.shape[-1] % 2 or y.shape[-1] % 2:
        raise ValueError(f"takes rows of pairs, as vbitsort gives, not {list(x.shape)} and {list(y.shape)}")
    pairs = np.concatenate([x, y], -1).reshape(*x.shape[:-1], -1, 2)
    order = np.argsort(-pairs[..., 0], kind="stable")[..., : x.shape[-1] // 2]
    return np.take_along_axis(pairs, order[..., None], -2)


def matrix_product(x: Array, y: Array, addend: Array | None = None) -> Array:
    """Floats are summed in FP32. Integers are summed exactly, by BLAS in FP64, and wrap at 32 bits."""
    total: NDArray[Any]
    if x.dtype.kind in "iu":
        exact = x.astype(np.float64) @ y.astype(np.float64)
        total = exact.astype(np.int64).astype(np.uint32 if y.dtype == np.uint8 else np.int32)
    else:
        total = x.astype(np.float32, copy=False) @ y.astype(np.float32, copy=False)
    if addend is not None:
        total += addend
    return total
