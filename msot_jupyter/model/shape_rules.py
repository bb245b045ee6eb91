"""The shape of a vector instruction's result."""

from math import prod
from typing import Any

from msot_jupyter.errors import ModelError
from msot_jupyter.hardware.core import UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.forms import Result
from msot_jupyter.ir.operand import Shape
from msot_jupyter.model.spec import Spec, check_shape


def result_shape(result: Result, option: Any, x: Spec | None, y: Spec | None) -> Shape:
    shape: Shape = x.shape if x else ()
    match result:
        case Result.REDUCED:
            return _reduced(shape, option)
        case Result.REPEATED:
            return _widened(shape, option)
        case Result.SORTED:
            # msKPP has pairs in any dtype. With the chip's 32-bit indices, an FP16 record is four elements.
            return _widened(shape, 4 if x and y and (x.dtype, BITS[str(y.dtype)]) == ("FP16", 32) else 2)
        case Result.FILLED:
            return tuple(option)
        case Result.COMPACTED:
            return check_shape((option,))
        case Result.GATHERED if y:
            return tuple(y.shape)
        case Result.GATHERED_BLOCKS if x and y:
            return _widened(y.shape, UB_BLOCK_BYTES * 8 // BITS[str(x.dtype)])
        case Result.TRANSPOSED if prod(shape) not in (0, 256):
            raise ModelError(f"vtranspose takes 16 x 16 = 256 elements, not {list(shape)}; slice the tensor")
    return shape


def _reduced(shape: Shape, factor: int) -> Shape:
    """The last axis divided, and dropped at 1 if others remain."""
    *outer, last = shape or (1,)
    if factor == 0 and all(shape):
        raise ModelError("reduce_num cannot be 0; it is how many elements make one")
    length = max(last // factor, 1) if last and factor else 0
    return tuple(outer) if outer and length == 1 else (*outer, length)


def _widened(shape: Shape, factor: int) -> Shape:
    *outer, last = shape or (1,)
    return check_shape((*outer, last * factor))
