"""The index of a traced loop: one number for each pass, which acts like a single number."""

import operator
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from msot_jupyter.errors import ModelError, ModelTypeError
from msot_jupyter.ir.limits import check_instruction_count

_DIVISIONS = {np.floor_divide, np.remainder, np.true_divide}
# numpy adds bools as `or`; Python adds them as numbers.
_ARITHMETIC = {np.add, np.subtract, np.multiply, np.negative, np.power, *_DIVISIONS}


class Level:
    """Every pass of one loop, over every pass of the loops around it, as one flat list."""

    def __init__(self, parent: "Level | None", count: "Int") -> None:
        self.parent, self.count = parent, count
        self.depth: int = parent.depth + 1 if parent else 1
        self.is_open = False
        self.children: dict[int, Level] = {}
        # A body is traced more than once. Remembering each result makes the later traces free.
        self.results: dict[tuple[Any, ...], Any] = parent.results if parent else {}
        runs = parent.size if parent else 1
        if isinstance(count, Traced):
            counts = np.maximum(values_at(count, parent), 0)
            check_instruction_count(counts.sum(dtype=float))
        else:
            check_instruction_count(count * runs)
            counts = np.full(runs, max(count, 0))
        self.counts: NDArray[np.int64] = counts  # passes, for each pass of the parent
        self.stops: NDArray[np.int64] = self.counts.cumsum()
        self.size: int = int(self.stops[-1])
        self.always_runs = bool(self.counts.all())

    @cached_property
    def firsts(self) -> NDArray[np.int64]:
        """For each pass, the first pass of the same run of the loop."""
        return (self.stops - self.counts).repeat(self.counts)

    @cached_property
    def serial(self) -> "Traced":
        return Traced(self, np.arange(self.size))

    @cached_property
    def index(self) -> "Traced":
        return Traced(self, self.serial.values - self.firsts)

    def innermost_open(self) -> "Level":
        """The loop that is being traced: this one, or one inside it."""
        return next((child.innermost_open() for child in self.children.values() if child.is_open), self)

    def release(self) -> None:
        """At the end of a nest. Reference cycles would hold its arrays until the next full collection."""
        self.results.clear()
        vars(self).pop("serial", None)
        vars(self).pop("index", None)
        while self.children:
            self.children.popitem()[1].release()

    def remember(self, key: tuple[Any, ...], compute: Callable[[], Any], *keep: object) -> Any:
        """`keep` holds on to the objects whose ids are in the key."""
        known = self.results.get(key)
        if known is None:
            known = self.results[key] = compute(), keep
        return known[0]


def _refusal(doing: str, cure: str) -> ModelError:
    return ModelError(f"{doing} the index of each_tile or each_core, which holds every pass at once; {cure}")


def _operators(ufunc: np.ufunc) -> tuple[Any, Any]:
    """An operator and its reflection. The commonest skip numpy's dispatch, which costs more than they do."""
    return lambda self, other: apply(ufunc, self, other), lambda self, other: apply(ufunc, other, self)


class Traced(NDArrayOperatorsMixin):
    """A number that differs from pass to pass. After its loop it stands for the last pass, as in Python."""

    __slots__ = ("level", "values")
    __hash__ = None  # type: ignore[assignment]  # `i in {1, 2}` would be False in silence
    __add__, __radd__ = _operators(np.add)
    __sub__, __rsub__ = _operators(np.subtract)
    __mul__, __rmul__ = _operators(np.multiply)

    def __init__(self, level: Level, values: NDArray[Any]) -> None:
        self.level, self.values = level, values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # `at += n` passes out=(at,). Like an int, a Traced is never changed in place.
        if method != "__call__" or options.keys() - {"out"}:
            raise _refusal(f"np.{ufunc.__name__}.{method} cannot take", "use range")
        if ufunc is np.divmod:
            return np.floor_divide(*inputs), np.remainder(*inputs)
        return apply(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: dict[str, Any]) -> Any:
        if function in (np.where, np.clip) and len(args) == 3:
            return apply(function, *args)
        if function is np.choose and len(args) == 2 and not options:
            return _choose(*args)
        raise _refusal(
            f"np.{function.__name__} cannot take", "use np.minimum, np.maximum, np.where or np.choose"
        )

    def _number(self, doing: str, cure: str) -> Any:
        value = settle(self)
        if isinstance(value, Traced):
            raise _refusal(doing, cure)
        return value

    def __bool__(self) -> bool:
        return bool(
            self._number("cannot branch on", "use np.minimum, np.maximum or np.where, or loop with range")
        )

    def __index__(self) -> int:
        cure = (
            "use each_tile for a loop, np.choose(i, table) for a table and Tensor(..., buffers=2) "
            "for tensors that take turns, or loop with range"
        )
        return operator.index(self._number("Python needs one number, not", cure))

    def __int__(self) -> int:
        return int(self._number("int() cannot take", "use // to divide"))

    def __float__(self) -> float:
        return float(
            self._number("float() and math cannot take", "use numpy's functions, or -(-a // b) to round up")
        )

    def __format__(self, spec: str) -> str:
        return format(
            self._number("cannot format", 'name a core with Core("AIV", index), or loop with range'), spec
        )

    def __str__(self) -> str:
        return format(self)

    def __repr__(self) -> str:
        return format(self)

    def __array__(self, *args: object, **options: object) -> NoReturn:
        raise _refusal("an array cannot hold or be indexed by", "use np.choose(i, table)")


Int: TypeAlias = int | Traced


def settle(value: Any) -> Any:
    """The value as it is now: that of the last pass, if its loop has ended."""
    while type(value) is Traced and not value.level.is_open:
        level = value.level
        if not level.always_runs:
            return _where_it_ran(value)
        value = level.remember(("last", id(value)), partial(_in_last_pass, value), value)
    return value


def _in_last_pass(value: Traced) -> Any:
    last = value.values[value.level.stops - 1]
    return Traced(value.level.parent, last) if value.level.parent else last.item()


def _where_it_ran(value: Traced) -> Any:
    """The value of a loop that sometimes makes no pass holds in the passes now traced, if it ran in those."""
    around: Level | None = value.level
    while around and not around.is_open:
        around = around.parent
    here = around.innermost_open() if around else None

    def compute() -> Any:
        level: Level | None = value.level
        values, ran = value.values, np.ones(len(value.values), bool)
        while level and level is not around:
            last = level.stops - 1
            values, ran, level = values[last], ran[last] & (level.counts > 0), level.parent
        if ran.all():
            return Traced(around, values) if around else values.item()
        if around and here and values_at(Traced(around, ran), here).all():
            return Traced(here, values_at(Traced(around, values), here))
        raise ModelError(
            "this uses a value from a traced loop that has ended, and that loop sometimes makes no pass; "
            "skip this too where it makes none, with a count of 0 or 1; or loop with range"
        )

    return value.level.remember(("ran", id(value), id(around), id(here)), compute, value, around, here)


def values_at(value: Any, level: Level | None) -> Any:
    """A number as it is; a Traced as an array with an item for each pass of `level`."""
    if type(value) is not Traced:
        return value
    if value.level is level:
        return value.values
    assert level is not None
    return level.remember(
        ("spread", id(value), id(level)),
        lambda: values_at(value, level.parent).repeat(level.counts),
        value,
        level,
    )


def innermost(*values: Any) -> Level | None:
    level = None
    for value in values:
        if type(value) is Traced and (level is None or value.level.depth > level.depth):
            level = value.level
    return level


def apply(function: Callable[..., Any], *inputs: Any) -> Any:
    """An element-wise numpy function of numbers and Traceds."""
    level: Level | None = None
    operands: list[Any] = []
    key: list[Any] = [function]
    for value in inputs:
        if type(value) is Traced and not value.level.is_open:
            value = settle(value)
        if type(value) is Traced:
            level = value.level if level is None or value.level.depth > level.depth else level
            key.append(id(value))
        else:
            value = value if type(value) is int else _plain_number(value)
            key.append((type(value), value))
        operands.append(value)
    if level is None:
        return function(*operands).item()
    return level.remember(tuple(key), partial(_computed, function, operands, level), operands)


def _computed(function: Callable[..., Any], operands: list[Any], level: Level) -> Traced:
    arrays = [values_at(value, level) for value in operands]
    if function in _ARITHMETIC:
        arrays = [a.astype(np.int64) if type(a) is np.ndarray and a.dtype.kind == "b" else a for a in arrays]
    if function in _DIVISIONS and not (arrays[1].all() if type(arrays[1]) is np.ndarray else arrays[1]):
        if level.innermost_open() is not level:  # which may skip those passes
            return _computed(function, operands, level.innermost_open())
        raise ModelError("division by zero in some pass of the loop")
    return Traced(level, function(*arrays))


def _plain_number(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind in "biuf":
        return value.item()
    raise ModelTypeError(f"the index of a traced loop combines with numbers, not with {type(value).__name__}")


def _choose(index: Any, table: Any) -> Any:
    index, column = as_int(index, "the index of np.choose"), np.asarray(table)
    if column.ndim != 1 or column.dtype.kind not in "biuf":
        raise ModelTypeError("np.choose with the index of a traced loop needs a flat table of numbers")
    outside = (index < 0) | (index >= len(column))
    if np.any(values_at(outside, outside.level.innermost_open()) if isinstance(outside, Traced) else outside):
        raise ModelError(f"in some pass the index of np.choose is outside its table of {len(column)}")
    return look_up(column, apply(np.where, outside, 0, index))


def look_up(table: Any, index: Any) -> Any:
    """`table[index]`, for a table of numbers."""
    index, column = settle(index), np.asarray(table)
    if type(index) is not Traced:
        return column[index].item()
    column = column.astype(np.int64) if column.dtype.kind in "iu" else column
    key = ("take", id(index), column.dtype, column.tobytes())
    return index.level.remember(key, lambda: Traced(index.level, column.take(index.values)), index)


def as_int(value: Any, what: str) -> Int:
    """A Python int or a Traced of ints. A bool is not an int."""
    if type(value) is int:
        return value
    checked: Int = _of_kind(value, "iu", f"{what} must be an int")
    return checked


def as_bool(value: Any, what: str) -> "bool | Traced":
    checked: bool | Traced = _of_kind(value, "b", f"{what} must be True or False")
    return checked


def _of_kind(value: Any, kinds: str, rule: str) -> Any:
    value = settle(value)
    if type(value) is Traced:
        if value.values.dtype.kind in kinds:
            return value
        raise ModelTypeError(f"{rule}, not a traced {type(value.values[0].item()).__name__}")
    if isinstance(value, int | np.generic | np.ndarray) and np.ndim(value) == 0:
        number = value if isinstance(value, int) else value.item()
        if isinstance(number, int) and isinstance(number, bool) == (kinds == "b"):
            return number if kinds == "b" else int(number)
    raise ModelTypeError(f"{rule}, not {value!r}")
