"""numpy on columns of 64-bit numbers, where that gives what Python gives on single numbers."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from msot_jupyter.model.tracing.levels import UntraceableError

COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_ON_BOOLS = {
    *(np.logical_and, np.logical_or, np.logical_not, np.bitwise_and, np.bitwise_or, np.bitwise_xor),
    *(np.minimum, np.maximum, np.where, np.clip, *COMPARISONS),
}
DIVISIONS = {np.floor_divide, np.remainder, np.true_divide}
# Python raises, or gives a float, where the second operand of these is negative.
POWERS = {np.power, np.left_shift, np.right_shift}
# numpy adds bools as `or`. Python adds them as numbers.
_ON_NUMBERS = {
    *(np.add, np.subtract, np.multiply, np.negative, np.positive, np.absolute, np.invert, np.floor, np.ceil),
    *DIVISIONS,
    *POWERS,
}
EXACT = _ON_BOOLS | _ON_NUMBERS

# How large a result can be, from how large its operands are. For others it is twice the largest.
_GROWTH: dict[Any, Callable[..., int]] = {
    np.add: operator.add,
    np.subtract: operator.add,
    np.multiply: operator.mul,
    np.power: lambda base, exponent: int(base ** min(exponent, 64)) + 1,
    np.left_shift: lambda value, places: value << min(places, 64),
}
_LARGEST, _LARGEST_IN_A_FLOAT = (1 << 63) - 1, 1 << 53


class Width(NamedTuple):
    """A number that may be one of numpy's wraps outside this range, and its bools add as `or`."""

    low: int
    high: int


WIDEST = Width(-_LARGEST, _LARGEST)


@cache
def width_of(dtype: np.dtype[Any]) -> Width:
    if dtype in (np.bool_, np.int64, np.float64):
        return WIDEST
    if dtype.kind not in "iu" or dtype == np.uint64:
        raise UntraceableError(f"it computes with the index in {dtype}")
    return Width(int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def narrower(a: Width | None, b: Width | None) -> Width | None:
    return a or b if a is None or b is None or a is b else Width(max(a.low, b.low), min(a.high, b.high))


def magnitude(column: Any) -> int:
    if type(column) is not np.ndarray:
        return 0 if type(column) is float else abs(column)
    return max(int(column.max()), -int(column.min())) if column.dtype.kind == "i" else 1


def compute(
    function: Any, columns: list[Any], kinds: str, bounds: list[int], width: Width | None
) -> tuple[Any, int]:
    """The result, and a bound on its magnitude. `kinds` has numpy's letter for each column."""
    if "b" in kinds and function in _ON_NUMBERS:
        if width and not kinds.strip("b"):
            raise UntraceableError("it does arithmetic on numpy's bools")
        columns = [column + 0 if kind == "b" else column for column, kind in zip(columns, kinds, strict=True)]
    if "f" in kinds or function is np.true_divide:
        result, bound = _in_floats(function, columns, bounds), 1
    else:
        grow = _GROWTH.get(function) or (lambda *sizes: 2 * max(sizes) + 1)
        # Bounds are loose, so look at the numbers themselves before giving up.
        if (bound := grow(*bounds)) > _LARGEST:
            sizes = list(map(magnitude, columns))
            if (bound := max(*sizes, grow(*sizes) if function in _GROWTH else 0)) > _LARGEST:
                raise UntraceableError("a number may need more than 64 bits")
            bound = 2 * bound + 1 if function not in _GROWTH else bound
        result = function(*columns)
    if width and width is not WIDEST:
        for column in (*columns, result):
            if np.min(column) < width.low or np.max(column) > width.high:
                raise UntraceableError("a number may overflow one of numpy's small integers")
    return result, bound


def _in_floats(function: Any, columns: list[Any], bounds: list[int]) -> Any:
    if function is np.power:
        raise UntraceableError("it takes a power of floats")  # whose last bit may differ on columns
    if max(bounds) > _LARGEST_IN_A_FLOAT and max(map(magnitude, columns)) > _LARGEST_IN_A_FLOAT:
        raise UntraceableError("an int is too large for a float to hold")
    with np.errstate(all="raise"):
        return function(*columns)
