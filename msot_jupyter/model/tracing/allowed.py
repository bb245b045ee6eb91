"""What traced code may use: the values whose operators have no effects, and the functions that have none."""

import math
import operator
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache, partial
from inspect import isbuiltin
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from msot_jupyter.model import language, markers
from msot_jupyter.model.cores import Core
from msot_jupyter.model.recorder import open_recorder
from msot_jupyter.model.tracing import choosing
from msot_jupyter.model.tracing.choosing import Text, evaluate, varies
from msot_jupyter.model.tracing.levels import UntraceableError
from msot_jupyter.model.tracing.loops import Passes
from msot_jupyter.model.tracing.traced import Traced, as_int, item_of

# Values that hold nothing which needs a look. A function or a module is checked when it is used.
SIMPLE = {
    *(type(None), type(...), bool, int, float, str, range, Traced, Text, Passes, Core, markers.annotate),
    *(type, FunctionType, BuiltinFunctionType, MethodType, ModuleType, np.ufunc, type(np.where)),
}
_LONGEST_CHOICE = 63  # the most items that numpy's own np.choose takes
CONTAINERS = {tuple, list, set, frozenset, dict}
# The attributes of our own and the built-in types that only read.
READABLE: dict[type, set[str]] = {
    language.Tensor: {"mem_type", "dtype", "format", "size", "shape", "is_inited"},
    np.ndarray: {"shape", "size", "ndim"},
    slice: {"start", "stop", "step"},
    range: {"start", "stop", "step"},
}
TENSOR_METHODS = {"load", "get_value", "set_value", "view", "reshape"}
TENSOR_METHODS |= {"set_valid", "set_invalid", "is_complete"}
READING_METHODS = {"index", "count", "copy", "get", "keys", "values", "items"}
CHANGING_METHODS = {"append", "extend", "insert", "pop", "update", "setdefault"}

# Special methods that run only where the Guard sees them, or never.
_SAFE_SPECIAL_METHODS = {
    *("__init__", "__post_init__", "__call__", "__repr__", "__class_getitem__", "__annotate_func__"),
    *("__getnewargs__", "__replace__", "__getstate__", "__setstate__", "__annotate__"),
}


def is_plain_class(kind: type) -> bool:
    """Whether its instances are only holders of attributes, with no operators of their own."""
    bases = [base for base in kind.__mro__ if base not in (object, tuple, SimpleNamespace)]
    return type(kind) is type and all(
        "__module__" in vars(base) and all(_is_safe_member(base, *member) for member in vars(base).items())
        for base in bases
    )


def _is_safe_member(kind: type, name: str, member: Any) -> bool:
    if not name.startswith("__") or name in _SAFE_SPECIAL_METHODS or not callable(member):
        return True
    return is_generated(member) and (is_dataclass(kind) or issubclass(kind, tuple))


def is_generated(method: Any) -> bool:
    """Whether dataclasses or namedtuple wrote the method."""
    code = getattr(getattr(method, "__func__", method), "__code__", None)
    return getattr(code, "co_filename", None) == "<string>"


def only_stores_fields(kind: Any) -> bool:
    """Whether calling the class runs none of the user's code."""
    if not hasattr(kind, "__dataclass_fields__"):
        return getattr(kind, "__init__", None) in (object.__init__, SimpleNamespace.__init__)
    has_factory = any(field.default_factory is not MISSING for field in fields(kind))
    has_property = any(type(member) is property for base in kind.__mro__ for member in vars(base).values())
    return is_generated(kind.__init__) and not (hasattr(kind, "__post_init__") or has_factory or has_property)


def is_simple(value: object) -> bool:
    """Beyond the types in SIMPLE."""
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    return isinstance(value, np.number | np.bool_ | Enum) or issubclass(type(value), type)


def _range(*bounds: Any) -> Any:
    if not any(map(varies, bounds)):
        return range(*bounds)
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    start, stop, step = as_int(start, "a bound"), as_int(stop, "a bound"), operator.index(step)
    return Passes(-((start - stop) // step), first=_as_python_int(start), step=step)


def _as_python_int(value: Any) -> Any:
    return Traced(value.level, value.values) if type(value) is Traced and value.width else value


def _int(*arguments: Any) -> Any:
    if len(arguments) == 1 and type(arguments[0]) is Traced and arguments[0].values.dtype.kind != "f":
        return _as_python_int(arguments[0]) + 0
    return evaluate(int, *arguments)


def _length(value: Any) -> Any:
    return evaluate(len, value) if type(value) is Text else len(value)


def _choose(index: Any, table: Any) -> Any:
    nest, column = open_recorder().nest, np.asarray(table)
    if nest and len(column) > _LONGEST_CHOICE:
        nest.cannot_run_plainly = True
        if not varies(index) and 0 <= as_int(index, "the index of np.choose") < len(column):
            return column[index]
    return item_of(column, index, wraps=False) if varies(index) else np.choose(index, table)


def _take(table: Any, index: Any) -> Any:
    return item_of(np.asarray(table), index) if varies(index) else np.take(table, index)


def _isinstance(value: Any, kinds: Any) -> bool:
    listed = kinds if type(kinds) is tuple else getattr(kinds, "__args__", (kinds,))
    if varies(value) or type(value) is Passes or any(type(kind) is not type for kind in listed):
        raise UntraceableError("it asks for the type of a value that differs from pass to pass")
    return isinstance(value, kinds)


def _sum(values: Any, start: Any = 0) -> Any:
    values = list(values)
    if any(type(value) is Traced and value.values.dtype.kind == "f" for value in values):
        raise UntraceableError("it sums floats")  # Python compensates for their rounding
    return sum(values, start)


def _ufunc(ufunc: Any, *inputs: Any) -> Any:
    if len(inputs) != ufunc.nin:
        raise UntraceableError(f"np.{ufunc.__name__} writes to an array")
    return ufunc(*inputs)


def _clip(value: Any, low: Any, high: Any) -> Any:
    """With no fourth argument, which would be an array to write to."""
    return np.clip(value, low, high)


def stand_in(function: Any) -> Callable[..., Any] | None:
    """What traced code calls in place of an allowed function that is not the user's."""
    if type(function) is np.ufunc and getattr(np, function.__name__, None) is function:
        return partial(_ufunc, function)
    if type(function) is FunctionType and function.__module__ == "msot_jupyter.tiling.arithmetic":
        return function
    return _stand_ins().get(id(function))


@cache
def _stand_ins() -> dict[int, Callable[..., Any]]:
    ours = [value for name, value in vars(language).items() if name[0] != "_" and callable(value)]
    ours = [function for function in ours if function is not language.kernel]
    ours += [getattr(markers, name) for name in markers.__all__]
    as_they_are: Any = (abs, divmod, slice, tuple, list, dict, zip, enumerate, reversed, any, all, *ours)
    on_each_value: Any = (float, str, round, *(one for one in vars(math).values() if isbuiltin(one)))
    table: dict[Any, Callable[..., Any]] = {function: function for function in as_they_are}
    table |= {function: partial(evaluate, function) for function in on_each_value}
    table |= {function: partial(choosing.extreme, function) for function in (min, max)}
    table |= {range: _range, int: _int, bool: choosing.truth, isinstance: _isinstance, sum: _sum}
    table |= {np.clip: _clip, np.choose: _choose, np.take: _take, len: _length, math.prod: math.prod}
    return {id(function): replacement for function, replacement in table.items()}
