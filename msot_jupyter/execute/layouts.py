"""How an operand's elements lie in the bytes of its buffer."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from msot_jupyter.hardware.casts import NUMPY_TYPES
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.model.spec import Shape, Spec, dense_strides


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
    return Layout(dtype, shape, tuple(stride * dtype.itemsize for stride in dense_strides(shape)))


def held_type(spec: Spec) -> np.dtype[Any]:
    return NUMPY_TYPES[str(spec.dtype)]


def covered(spec: Spec) -> Spec:
    """The view in whose elements the operand's address counts."""
    return (spec.window and spec.window.covers) or spec


def layout_of(spec: Spec) -> Layout:
    """A result over a view with gaps has that view's layout: `unpacked` and `pack` reach the result in it."""
    view = covered(spec)
    if view.is_contiguous:
        return dense(held_type(spec), spec.shape)
    size = held_type(view).itemsize
    return Layout(held_type(view), view.shape, tuple(stride * size for stride in view.strides))


def is_packed(spec: Spec) -> bool:
    return covered(spec) is not spec and not covered(spec).is_contiguous


def unpacked(view: Array, spec: Spec) -> Array:
    return np.ndarray(spec.shape, held_type(spec), view.copy().view(np.uint8))


def pack(view: Array, values: Array) -> None:
    """Lay the bytes of `values` over the first elements of `view`."""
    whole = view.copy()
    np.ndarray(values.shape, values.dtype, whole.view(np.uint8))[...] = values
    view[...] = whole
