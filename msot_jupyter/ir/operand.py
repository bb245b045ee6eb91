"""An operand: elements at byte strides in one allocation. Where it starts is in its row's address."""

from enum import IntEnum
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from msot_jupyter.hardware.dtypes import BITS, byte_count
from msot_jupyter.ir.columns import Index

Shape = tuple[int, ...]

# An L0C tensor without `buffers=` gets a new buffer for every sum, as in msKPP.
UNLIMITED = 1 << 40


class Validity(IntEnum):
    """What an allocation holds before it is written. From UNWRITTEN on, a read waits for a write."""

    VALID = 0  # data
    JUNK = 1  # whatever was left there, as on a chip: a read goes ahead, and the sanitizer reports it
    UNWRITTEN = 2  # nothing, so a read needs a write
    INVALID = 3  # a read waits for a write by any core
    PARTLY_INVALID = 4  # a read waits for a write by any core, if there is one


class Storage(NamedTuple):
    """The allocation that an operand lies in."""

    size: int  # bytes of one buffer
    validity: Validity = Validity.VALID
    shape: Shape | None = None  # if it is one tensor
    buffers: int = 1  # that it rotates through
    is_queue: bool = False  # it keeps its space for the whole kernel


class Runs(NamedTuple):
    """The bytes of an operand, as unbroken runs of one length."""

    first: int  # the lowest byte, from the first element; below 0 if a stride is
    length: int
    axes: tuple[tuple[int, int], ...]  # the stride and the count of the runs, by rising stride

    @property
    def number(self) -> int:
        return prod(count for _, count in self.axes)

    @property
    def span(self) -> int:
        """Bytes from the lowest to the highest."""
        return self.length + sum(stride * (count - 1) for stride, count in self.axes)

    def starts(self) -> Index:
        """Of each run, from the operand's first element."""
        starts = np.array([self.first])
        for stride, count in self.axes:
            starts = np.add.outer(np.arange(count) * stride, starts).ravel()
        return starts


class Operand(NamedTuple):
    memory: str
    dtype: str
    shape: Shape
    strides: Shape  # in bytes; 0 and below are allowed
    storage: Storage
    format: str | None = "ND"
    is_view: bool = True  # a part of its allocation, rather than the tensor itself
    # The bytes that it takes, where those are not its elements': a result of another width over a slice.
    covers: "Operand | None" = None
    is_adrift: bool = False  # it is some part of `covers`, and which is not recorded

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def bytes(self) -> int:
        return byte_count(prod(self.shape), self.dtype)

    @property
    def itemsize(self) -> int:
        return itemsize(self.dtype)

    @property
    def footprint(self) -> "Operand":
        return self.covers or self

    @property
    def runs(self) -> Runs:
        footprint = self.covers or self
        return _runs(footprint.dtype, footprint.shape, footprint.strides)

    @property
    def is_contiguous(self) -> bool:
        """Whether its elements follow one another, in order."""
        axes = zip(self.shape, self.strides, dense_strides(self.shape, self.itemsize), strict=True)
        return all(length == 1 or stride == dense for length, stride, dense in axes)

    def __str__(self) -> str:
        return f"{self.memory} {self.dtype} {list(self.shape)}"


def itemsize(dtype: str) -> int:
    """An element narrower than a byte still has an address of its own."""
    return BITS[dtype] >> 3 or 1


def dense_strides(shape: Shape, item: int = 1) -> Shape:
    if len(shape) == 1:
        return (item,)
    return tuple([prod(shape[axis + 1 :]) * item for axis in range(len(shape))])


@lru_cache(maxsize=1 << 14)
def _runs(dtype: str, shape: Shape, strides: Shape) -> Runs:
    steps = [(stride, count) for stride, count in zip(strides, shape, strict=True) if count > 1]
    length = itemsize(dtype)
    axes: list[tuple[int, int]] = []
    for stride, count in sorted((abs(stride), count) for stride, count in steps):
        if not axes and stride <= length:
            length += stride * (count - 1)
        elif axes and stride == prod(axes[-1]):
            axes[-1] = axes[-1][0], axes[-1][1] * count
        else:
            axes.append((stride, count))
    return Runs(sum(stride * (count - 1) for stride, count in steps if stride < 0), length, tuple(axes))
