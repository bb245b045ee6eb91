"""How an operand's elements lie in the bytes of its buffer."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from msot_jupyter.hardware.casts import NUMPY_TYPES
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.operand import Operand, Shape, dense_strides


class Layout(NamedTuple):
    """A numpy view, less its buffer and its start."""

    dtype: np.dtype[Any]
    shape: Shape
    strides: Shape  # in bytes

    @property
    def reach(self) -> int:
        """Bytes from the first element to the end of the highest."""
        steps = zip(self.shape, self.strides, strict=True)
        return sum((length - 1) * max(stride, 0) for length, stride in steps) + self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


def dense(dtype: np.dtype[Any], shape: Shape) -> Layout:
    return Layout(dtype, shape, dense_strides(shape, dtype.itemsize))


def held_type(spec: Operand) -> np.dtype[Any]:
    return NUMPY_TYPES[spec.dtype]


def layout_of(spec: Operand) -> Layout:
    """A result over a view with gaps has that view's layout: `unpacked` and `pack` reach the result in it."""
    view = spec.footprint
    if view.is_contiguous:
        return dense(held_type(spec), spec.shape)
    return Layout(held_type(view), view.shape, view.strides)


def is_packed(spec: Operand) -> bool:
    return spec.covers is not None and not spec.covers.is_contiguous


def unpacked(view: Array, spec: Operand) -> Array:
    return np.ndarray(spec.shape, held_type(spec), view.copy().view(np.uint8))


def pack(view: Array, values: Array) -> None:
    """Lay the bytes of `values` over the first elements of `view`."""
    whole = view.copy()
    np.ndarray(values.shape, values.dtype, whole.view(np.uint8))[...] = values
    view[...] = whole
