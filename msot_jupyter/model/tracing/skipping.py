"""Where a traced loop makes no pass, a variable that it assigns would have to keep its old value."""

import dis
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from msot_jupyter.errors import ModelError
from msot_jupyter.errors.places import Place
from msot_jupyter.model.recorder import IDLE, open_recorder
from msot_jupyter.model.tracing.traced import Level, Traced, values_at
from msot_jupyter.model.tracing.variables import Held
from msot_jupyter.model.tracing.varying import Varying, every, same

_ALWAYS_LEAVES = ("JUMP_", "RETURN_VALUE", "RETURN_CONST", "RAISE_", "RERAISE")


def check_skipped_passes(
    changes: Iterable[tuple[str, bool, Any, Any]], level: Level, loop: Place, *, is_first: bool
) -> None:
    """The first trace of a nest also fills caches and replaces leftovers, so only assignments count there."""
    for name, is_own, old, new in changes:
        if _is_harmless(old, new, level):
            _guard_new_shape(old, new, level)
            continue
        if is_own and _assigns(loop, name):
            matters = _is_read_after(loop, name) and not (is_first and _is_left_over(old, level))
        else:
            matters = not is_first
        if matters:
            raise ModelError(
                f"`{name}` is assigned in a traced loop that sometimes makes no pass; "
                "use np.where for a number, write a tensor in place, or loop with range",
                [loop],
            )


def _is_left_over(value: Any, level: Level) -> bool:
    """From another model, such as the last run of the same cell."""
    if type(value) is Held:
        return every(value.spec)[0].scope not in (open_recorder().scope, IDLE.scope)
    return type(value) is Traced and value.level.results is not level.results


def _is_harmless(old: Any, new: Any, level: Level) -> bool:
    if type(old) is Held and type(new) is Held:
        is_whole = every(old.spec)[0].window is None and every(new.spec)[0].window is None
        if old.tensor is new.tensor or (is_whole and same(old.address, new.address)):
            return True
    return _refuses_later(new, level)


def _guard_new_shape(old: Any, new: Any, level: Level) -> None:
    """A result that took a variable's place has its shape only where the loop ran."""
    if type(old) is not Held or type(new) is not Held or old.tensor is new.tensor or new.tensor._root is None:
        return
    spec = new.tensor._spec
    if same(old.spec, spec):
        return
    if type(spec) is not Varying:
        new.tensor._spec = Varying(Traced(level, np.zeros(level.size, np.int64)), [spec])
    elif spec.codes.level.is_open:
        new.tensor._spec = Varying(Traced(level, values_at(spec.codes, level)), spec.choices)


def _refuses_later(value: Any, level: Level) -> bool:
    """A value of the loop's own index raises if it is used where the loop made no pass."""
    if type(value) is tuple:
        return any(_refuses_later(item, level) for item in value)
    number = value.address if type(value) is Held else value
    inner = number.level if type(number) is Traced else None
    while inner is not None and inner is not level:
        inner = inner.parent
    return inner is level


@lru_cache(maxsize=16)
def _bytecode(loop: Place) -> tuple[list[dis.Instruction], dict[int, int], slice]:
    """The steps of the loop's function, their positions by offset, and those of the loop."""
    steps = list(dis.get_instructions(loop.code))
    index = {step.offset: at for at, step in enumerate(steps)}
    first = index[loop.offset]
    return steps, index, slice(first, index[steps[first].argval])


def _assigns(loop: Place, name: str) -> bool:
    steps, _, body = _bytecode(loop)
    return name not in loop.code.co_freevars and any(_use(step, name) == "store" for step in steps[body])


def _is_read_after(loop: Place, name: str) -> bool:
    """Whether some path from the loop's end reads the variable before it assigns it."""
    steps, index, body = _bytecode(loop)
    waiting, seen = [body.stop], set()
    while waiting:
        at = waiting.pop()
        if at in seen or at == len(steps):
            continue
        seen.add(at)
        step = steps[at]
        use = _use(step, name)
        if use == "read":
            return True
        if use is None:
            if step.opcode in dis.hasjrel:
                waiting.append(index[step.argval])
            if "_IF_" in step.opname or not step.opname.startswith(_ALWAYS_LEAVES):
                waiting.append(at + 1)
    return False


def _use(step: dis.Instruction, name: str) -> str | None:
    """What one bytecode instruction does to the variable. From Python 3.13 it may name two."""
    if isinstance(step.argval, CodeType):
        return "read" if _mentions(step.argval, name) else None
    names = step.argval if "FAST" in step.opname and type(step.argval) is tuple else (step.argval,)
    if step.opcode in dis.hasconst or "ATTR" in step.opname or name not in names:
        return None
    if step.opname == "STORE_FAST_LOAD_FAST":
        return "store" if names[0] == name else "read"
    return "store" if step.opname.startswith(("STORE_FAST", "STORE_NAME", "STORE_DEREF")) else "read"


def _mentions(code: CodeType, name: str) -> bool:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return name in code.co_names or any(_mentions(other, name) for other in inner)
