"""The memory that operands cover, as columns, and whether two of them share any of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.columns import Index, Mask
from msot_jupyter.model.spec import Spec, dense_strides

NO_FRAME = -1


class Axes(NamedTuple):
    """For each shape of operand, how it lies along each axis of its tensor. Arrays are [axis, shape]."""

    frame: Index  # equal where tensors have the same rows, so that their axes can be compared
    pitch: Index  # elements from one index to the next
    length: Index  # of the tensor; unbounded on its first axis
    reach: Index  # from the operand's lowest index to its highest
    step: Index


class Shapes:
    """The geometry of the distinct operands of a Program."""

    def __init__(self, specs: Sequence[Spec]) -> None:
        self.specs = specs
        self._covered = [spec.window.covers or spec if spec.window else spec for spec in specs]
        table = np.array([_extent(spec) for spec in self._covered], np.int64).reshape(-1, 4)
        # Bits of an element; elements from the first back to the lowest; and from there to past the highest.
        self.bits, self.back, self.span, gaps = np.ascontiguousarray(table.T)
        self.has_gaps: Mask = gaps > 0
        self.is_view: Mask = np.array([spec.window is not None for spec in specs], bool)

    @cached_property
    def axes(self) -> Axes:
        frames = [spec.window.frame if spec.window else spec.shape for spec in self._covered]
        rank = max(len(frame or ()) for frame in frames)
        pitch, length, step = np.ones((3, rank, len(frames)), np.int64)
        reach = np.zeros_like(pitch)
        numbers: dict[Any, int] = {None: NO_FRAME}
        number = []
        for at, (spec, frame) in enumerate(zip(self._covered, frames, strict=True)):
            number.append(numbers.setdefault(frame and (BITS[str(spec.dtype)], frame[1:]), len(numbers)))
            if frame:
                pitches = dense_strides(frame)
                pitch[: len(frame), at] = pitches
                length[: len(frame), at] = (1 << 62, *frame[1:])
                axes = spec.window.axes if spec.window else range(len(frame))
                for axis, count, stride in zip(axes, spec.shape, spec.strides, strict=True):
                    if axis >= 0 and count > 1:
                        step[axis, at] = abs(stride) // pitches[axis]
                        reach[axis, at] = (count - 1) * step[axis, at]
        return Axes(np.array(number), np.maximum(pitch, 1), np.maximum(length, 1), reach, step)

    def regions(self, shape: Index, offset: Index, *, with_axes: bool = True) -> "Regions":
        bits = self.bits.take(shape)
        lowest = offset - self.back.take(shape) if self.back.any() else offset
        low = lowest * bits
        high = (self.span * self.bits - 1).take(shape) + low
        if not with_axes or not self.has_gaps.any() or not self.has_gaps.take(shape).any():
            return Regions(low[None], high[None])
        axes = self.axes
        first = lowest // axes.pitch.take(shape, 1) % axes.length.take(shape, 1)
        step = np.vstack([np.ones_like(low), axes.step.take(shape, 1)]) if (axes.step > 1).any() else None
        last = first + axes.reach.take(shape, 1)
        return Regions(np.vstack([low, first]), np.vstack([high, last]), axes.frame.take(shape), step)


def _extent(spec: Spec) -> tuple[int, int, int, int]:
    if spec.window is None:
        return BITS[str(spec.dtype)], 0, spec.count, 0
    reaches = [(count - 1) * stride for count, stride in zip(spec.shape, spec.strides, strict=True)]
    span = sum(map(abs, reaches)) + 1
    return BITS[str(spec.dtype)], -sum(reach for reach in reaches if reach < 0), span, span - spec.count


@dataclass(frozen=True)
class Regions:
    """Boxes, with inclusive bounds, as [dimension, region].

    Dimension 0 is the position in the tensor in bits. The others, there only if some region has gaps,
    are the tensor's axes, and count only between regions of the same frame.
    """

    low: NDArray[np.int64]
    high: NDArray[np.int64]
    frame: Index | None = None
    step: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return int(self.low.shape[1])

    def take(self, at: Index) -> "Regions":
        frame = None if self.frame is None else self.frame.take(at)
        step = None if self.step is None else self.step.take(at, 1)
        return Regions(self.low.take(at, 1), self.high.take(at, 1), frame, step)

    def overlaps(self, other: "Regions") -> Mask:
        """Region by region, whether they share an element. Either side may be a single region."""
        meets: Mask = (self.low <= other.high) & (other.low <= self.high)
        if self.frame is None:
            return meets[0, :]
        compared = (self.frame == other.frame) & (self.frame != NO_FRAME)
        shared: Mask = meets[0] & (meets.all(axis=0) | ~compared)
        if self.step is not None and other.step is not None:
            doubt = np.flatnonzero(shared & compared & ((self.step > 1) | (other.step > 1)).any(axis=0))
            sides = (self.low, self.step, other.low, other.step, np.minimum(self.high, other.high))
            shared[doubt] = _steps_meet(
                *(np.broadcast_to(side, meets.shape)[:, doubt] for side in sides)
            ).all(axis=0)
        return shared

    def bounds_of_pairs(self) -> "Regions":
        """A box around regions 0 and 1, one around 2 and 3, and so on."""
        even, odd = slice(0, len(self) - 1, 2), slice(1, None, 2)
        frame = self.frame
        if frame is not None:
            frame = np.where(frame[even] == frame[odd], frame[even], NO_FRAME)
        low, high = (
            np.minimum(self.low[:, even], self.low[:, odd]),
            np.maximum(self.high[:, even], self.high[:, odd]),
        )
        return Regions(low, high, frame)


def _steps_meet(a: Index, a_step: Index, b: Index, b_step: Index, last: Index) -> Mask:
    """Whether a, a + a_step, ... and b, b + b_step, ... have an index in common, up to `last`."""
    possible = (a - b) % np.gcd(a_step, b_step) == 0
    at = np.maximum(a, b)
    while True:
        at = at + (a - at) % a_step
        ahead = at + (b - at) % b_step
        if ((ahead == at) | (at > last) | ~possible).all():
            met: Mask = possible & (ahead == at) & (at <= last)
            return met
        at = ahead
