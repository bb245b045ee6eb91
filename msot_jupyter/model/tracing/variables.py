"""Snapshots of the variables around a traced loop, to catch state that one pass hands to the next."""

import pickle
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from inspect import CO_GENERATOR
from itertools import count, islice
from numbers import Number
from operator import length_hint
from random import Random
from types import (
    FrameType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from msot_jupyter.errors.places import is_ours
from msot_jupyter.model.operand import Operand
from msot_jupyter.model.tracing.traced import Traced
from msot_jupyter.model.tracing.varying import same

# Deep and long enough for a model's own state; a data set that it merely names is not copied.
_DEPTH, _ITEMS, _ARRAY_ITEMS = 3, 64, 4096


@dataclass(frozen=True, eq=False)
class Held:
    """A tensor, as it was at the snapshot."""

    tensor: Operand
    address: Any
    spec: Any


def looping_frames(frame: FrameType) -> list[FrameType]:
    """The frame with the `for`, last, after any generators that pass the index on to it."""
    frames = [frame]
    while frame.f_code.co_flags & CO_GENERATOR and frame.f_back:
        frame = frame.f_back
        frames.append(frame)
    return frames


class Snapshot:
    """What the frames name, and what the user's functions and classes among that name in turn."""

    def __init__(self, frames: list[FrameType]) -> None:
        # By name and owner: "" for the frames, else a function or a class.
        self._frozen: dict[tuple[str, Any], Any] = {}
        self._owners: list[Any] = []
        variables: dict[str, Any] = {}
        for frame in frames:
            code = frame.f_code
            if not is_ours(code):
                local, module = frame.f_locals, frame.f_globals
                own = (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names)
                variables |= {name: module[name] for name in code.co_names if name in module}
                variables |= {name: local[name] for name in own if name in local}
        self._add("", variables)
        for owner in self._owners:  # which grows on the way
            self._add(owner, dict(vars(owner)) if isinstance(owner, type) else _named_by(owner))
        for name in ("random", "numpy.random"):
            if module_ := sys.modules.get(name):
                self._frozen[name, module_] = _random_state(module_)

    def _add(self, owner: Any, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            self._frozen[name, owner] = self._freeze(value, _DEPTH)

    def _follow(self, owners: Iterable[Any]) -> None:
        self._owners += [owner for owner in owners if _is_users(owner) and owner not in self._owners]

    def _freeze(self, value: Any, depth: int) -> Any:
        """The value as nested tuples. What cannot be compared stands as its type."""
        kind = type(value)
        if kind in (int, str, Traced) or value is None:
            return value
        if isinstance(value, Operand):
            return Held(value, value._address, value._spec)
        if isinstance(value, Number | np.generic | range | bytes | count):
            return repr(value)
        if isinstance(value, np.ndarray):
            return value.shape, value.flat[:_ARRAY_ITEMS].tobytes()
        if kind is FunctionType:
            self._follow([value])
            return self._freeze(getattr(value, "__wrapped__", None), depth)
        if isinstance(value, type):
            self._follow(value.__mro__)
        if depth == 0 or isinstance(value, ModuleType | type):
            return kind
        if kind is MethodType:
            return self._freeze(value.__self__, depth)
        if kind is slice:
            return value.start, value.stop, value.step
        if isinstance(value, list | tuple | set | deque | dict):
            items = value.values() if isinstance(value, dict) else value
            return len(value), *[self._freeze(item, depth - 1) for item in islice(items, _ITEMS)]
        if kind is GeneratorType:
            return self._freeze(dict(value.gi_frame.f_locals) if value.gi_frame else None, depth)
        if kind.__module__ == "builtins" and isinstance(value, Iterator):
            return length_hint(value)
        if isinstance(value, Random) or kind.__module__.startswith("numpy.random"):
            return _random_state(value)
        if kind.__module__.startswith("msot_jupyter"):
            return kind
        self._follow(kind.__mro__)
        return self._freeze(_attributes(value), depth)

    def changes(self, later: "Snapshot") -> Iterator[tuple[str, bool, Any, Any]]:
        """Each part that differs: its variable, whether only the frames name that, and its two values."""
        for (name, owner), new in later._frozen.items():
            if (name, owner) in self._frozen:
                for parts in _differences(self._frozen[name, owner], new):
                    yield name, owner == "", *parts


def _is_users(owner: Any) -> bool:
    """Whether a function or a class is no library's."""
    module = str(owner.__module__)
    package, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None) or ""
    return package not in sys.stdlib_module_names and package != "msot_jupyter" and "-packages" not in file


def _named_by(function: FunctionType) -> dict[str, Any]:
    code, module = function.__code__, function.__globals__
    named = {name: module[name] for name in code.co_names if name in module}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            named[name] = cell.cell_contents
    return named


def _attributes(value: Any) -> dict[str, Any]:
    if hasattr(value, "__dict__") or not _is_users(type(value)):
        return dict(getattr(value, "__dict__", {}))
    slots = [name for name, slot in vars(type(value)).items() if type(slot) is MemberDescriptorType]
    return {name: getattr(value, name, None) for name in slots}


def _random_state(source: Any) -> Any:
    """Of one of Python's or numpy's random generators, or of their modules."""
    if hasattr(source, "get_state"):
        return pickle.dumps(source.get_state(legacy=False))
    if hasattr(source, "bit_generator"):
        return pickle.dumps(source.bit_generator.state)
    with suppress(AttributeError, NotImplementedError):  # a seed, or the system's generator
        return hash(source.getstate())
    return None


def _differences(a: Any, b: Any) -> Iterator[tuple[Any, Any]]:
    if a is b:
        return
    if type(a) is tuple and type(b) is tuple and len(a) == len(b):
        for parts in zip(a, b, strict=True):
            yield from _differences(*parts)
    elif type(a) is Held and type(b) is Held:
        if not (same(a.address, b.address) and same(a.spec, b.spec)):
            yield a, b
    elif type(a) in (tuple, Held) or type(b) in (tuple, Held) or not same(a, b) or _builds_on(b, a):
        yield a, b


def _builds_on(new: Any, old: Any) -> bool:
    """`most = np.maximum(most, n)` has the same value after both traces, but is carried all the same."""
    if type(new) is not Traced or type(old) is not Traced:
        return False
    inputs = {id(result): kept for result, kept in new.level.results.values()}
    waiting = list(inputs.pop(id(new), ()))
    while waiting:
        value = waiting.pop()
        if value is old:
            return True
        waiting += value if type(value) is list else inputs.pop(id(value), ())
    return False
