"""Division, alignment and splitting, with the results of opbase's host functions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from msot_jupyter.model.tracing.traced import Int, Traced, as_int


@overload
def ceil_div(a: int, b: int) -> int: ...
@overload
def ceil_div(a: Int, b: Int) -> Int: ...
def ceil_div(a: Int, b: Int) -> Any:
    """`a / b`, rounded up. As in opbase, dividing by 0 gives `a`."""
    a, b = _operands("ceil_div", a, b)
    return -(-a // _divisor(b))


@overload
def floor_div(a: int, b: int) -> int: ...
@overload
def floor_div(a: Int, b: Int) -> Int: ...
def floor_div(a: Int, b: Int) -> Any:
    """`a / b`, rounded toward zero as in C++: -7 and 2 give -3. As in opbase, dividing by 0 gives `a`."""
    a, b = _operands("floor_div", a, b)
    b = _divisor(b)
    below = a // b
    return below + ((below < 0) & (below * b != a))


@overload
def ceil_align(a: int, b: int) -> int: ...
@overload
def ceil_align(a: Int, b: Int) -> Int: ...
def ceil_align(a: Int, b: Int) -> Any:
    """`a`, rounded up to a multiple of `b`; 0 if `b` is 0.

    A numpy integer stops at its type's maximum, as in opbase. A Python int has none.
    """
    value, step = _operands("ceil_align", a, b)
    aligned = ceil_div(value, step) * step
    given: object = a
    if isinstance(given, np.integer) and isinstance(step, int):
        most = int(np.iinfo(given.dtype).max)
        return most if step < 0 else min(aligned, most)
    if np.any((step.values if isinstance(step, Traced) else step) < 0):
        raise ValueError("ceil_align needs an alignment of 0 or more")
    return aligned


@overload
def floor_align(a: int, b: int) -> int: ...
@overload
def floor_align(a: Int, b: Int) -> Int: ...
def floor_align(a: Int, b: Int) -> Any:
    """`a`, rounded toward zero to a multiple of `b`; 0 if `b` is 0."""
    a, b = _operands("floor_align", a, b)
    return floor_div(a, b) * b


def _operands(function: str, a: Int, b: Int) -> tuple[Int, Int]:
    return as_int(a, f"the first argument of {function}"), as_int(b, f"the second argument of {function}")


def _divisor(b: Int) -> Int:
    """1 in place of 0, with no branch, since `b` may be traced."""
    divisor: Int = b + (b == 0)
    return divisor


def _at_least(least: int, value: int, what: str) -> int:
    number = int(as_int(value, what))
    if number < least:
        raise ValueError(f"{what} must be {least} or more, not {number}")
    return number


def last_pow2(n: int) -> int:
    """The greatest power of two that is not above `n`; 1 for 0."""
    return 1 << (max(_at_least(0, n, "the argument of last_pow2"), 1).bit_length() - 1)


class SplitResult(NamedTuple):
    """`split_count` pieces: each of `split_factor`, except the last, which has `split_tail_factor`."""

    split_count: int
    split_factor: int
    split_tail_factor: int


def split_into_equal_by_parts(split_len: int, parts: int) -> SplitResult:
    """Splits into at most `parts` equal pieces, as small as can be: 10 in 6 parts gives 5 pieces of 2."""
    length = _at_least(1, split_len, "the length to split")
    return _pieces(length, ceil_div(length, _at_least(1, parts, "the number of parts")))


def split_into_equal_by_factor(split_len: int, factor: int) -> SplitResult:
    """Pieces of `factor`. As in opbase, if one is enough it counts as the tail, and `split_factor` is 0."""
    split = _pieces(_at_least(1, split_len, "the length to split"), _at_least(1, factor, "the factor"))
    return split if split.split_count > 1 else split._replace(split_factor=0)


def _pieces(length: int, size: int) -> SplitResult:
    count = ceil_div(length, size)
    return SplitResult(count, size, length - (count - 1) * size)


def calc_tsch_block_dim(slice_num: int, aic_core_num: int, aiv_core_num: int) -> int:
    """The blocks to launch for `slice_num` slices of vector work, where a block has several vector cores."""
    slices = _at_least(0, slice_num, "slice_num")
    cubes, vectors = _at_least(0, aic_core_num, "aic_core_num"), _at_least(0, aiv_core_num, "aiv_core_num")
    return ceil_div(slices, vectors // cubes) if 0 < cubes <= vectors else slices


def ensure_not_scalar(shape: Sequence[int]) -> Sequence[int]:
    """The shape, or that of one element if it is a scalar's: `[1]` for `[]`, `(1,)` for `()`."""
    if len(shape):
        return shape
    return [1] if isinstance(shape, list) else (1,)
