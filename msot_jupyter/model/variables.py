"""Snapshots of the variables around a traced loop, to catch state that one pass hands to the next."""

from collections import deque
from inspect import CO_GENERATOR
from itertools import islice
from numbers import Number
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from msot_jupyter.model.operand import Operand
from msot_jupyter.model.places import is_ours
from msot_jupyter.model.traced import Traced
from msot_jupyter.model.varying import Varying, same

# Deep and long enough for a model's own state; a data set that it merely names is not copied.
_DEPTH, _ITEMS, _ARRAY_ITEMS = 3, 64, 4096


def looping_frames(frame: FrameType) -> list[FrameType]:
    """The frame with the `for`, last, after any generators that pass the index on to it."""
    frames = [frame]
    while frame.f_code.co_flags & CO_GENERATOR and frame.f_back:
        frame = frame.f_back
        frames.append(frame)
    return frames


def snapshot(frames: list[FrameType]) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for frame in frames:
        code = frame.f_code
        if not is_ours(code):
            local, module = frame.f_locals, frame.f_globals
            own = (*code.co_varnames, *code.co_cellvars, *code.co_freevars, *code.co_names)
            variables |= {name: module[name] for name in code.co_names if name in module}
            variables |= {name: local[name] for name in own if name in local}
    return {name: _frozen(value, _DEPTH) for name, value in variables.items()}


def _frozen(value: Any, depth: int) -> Any:
    """The value as nested tuples. What cannot be compared stands as its type."""
    if type(value) in (int, str, Traced) or value is None:
        return value
    if isinstance(value, Operand):
        return value._address, value._spec
    if isinstance(value, Number | np.generic | range | bytes):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.shape, value.flat[:_ARRAY_ITEMS].tobytes()
    if depth == 0 or isinstance(value, ModuleType) or callable(value):
        return type(value)
    if isinstance(value, slice):
        return value.start, value.stop, value.step
    if isinstance(value, list | tuple | set | deque | dict):
        items = value.values() if isinstance(value, dict) else value
        return len(value), *[_frozen(item, depth - 1) for item in islice(items, _ITEMS)]
    if type(value).__module__.startswith("msot_jupyter") or not hasattr(value, "__dict__"):
        return type(value)
    return _frozen(vars(value), depth)


def changed(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in new if name in old and not _equal(old[name], new[name])]


def is_traced(frozen: Any) -> bool:
    return any(map(is_traced, frozen)) if type(frozen) is tuple else type(frozen) in (Traced, Varying)


def _equal(a: Any, b: Any) -> bool:
    if type(a) is tuple or type(b) is tuple:
        return type(a) is type(b) and len(a) == len(b) and all(map(_equal, a, b))
    return same(a, b)
