"""The shapes of results, from the shape of x and the instruction's option."""

from math import prod

from msot_jupyter.errors import ModelError
from msot_jupyter.hardware.core import UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.model.spec import Shape, Spec, check_shape


def reduced(shape: Shape, factor: int) -> Shape:
    """The last axis divided, and dropped at 1 if others remain."""
    *outer, last = shape or (1,)
    if factor == 0 and all(shape):
        raise ModelError("reduce_num cannot be 0; it is how many elements make one")
    length = max(last // factor, 1) if last and factor else 0
    return tuple(outer) if outer and length == 1 else (*outer, length)


def broadcast(shape: Shape, factor: int) -> Shape:
    *outer, last = shape or (1,)
    return check_shape((*outer, last * factor))


def doubled(shape: Shape, _: None) -> Shape:
    return broadcast(shape, 2)


def filled(_: Shape, fill_shape: Shape) -> Shape:
    return fill_shape


def reserved(_: Shape, count: int) -> Shape:
    return check_shape((count,))


def gathered(_: Spec, offsets: Spec) -> Shape:
    return tuple(offsets.shape)


def gathered_blocks(x: Spec, offsets: Spec) -> Shape:
    return broadcast(offsets.shape, UB_BLOCK_BYTES * 8 // BITS[str(x.dtype)])


def one_fractal(shape: Shape, _: None) -> Shape:
    if prod(shape) not in (0, 256):
        raise ModelError(f"vtranspose takes 16 x 16 = 256 elements, not {list(shape)}; slice the tensor")
    return shape
