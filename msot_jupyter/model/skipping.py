"""Where a traced loop makes no pass, a variable that it assigns would have to keep its old value."""

import dis
from functools import lru_cache
from types import CodeType
from typing import Any

from msot_jupyter.model.errors import ModelError
from msot_jupyter.model.places import Place
from msot_jupyter.model.traced import Level, Traced
from msot_jupyter.model.variables import Held, Snapshot
from msot_jupyter.model.varying import every, same

_ALWAYS_LEAVES = ("JUMP_", "RETURN_VALUE", "RETURN_CONST", "RAISE_", "RERAISE")


def check_skipped_passes(before: Snapshot, after: Snapshot, level: Level, loop: Place) -> None:
    for name, is_own, old, new in before.changes(after):
        if not _is_harmless(old, new, level) and not (is_own and _is_temporary(name, loop)):
            raise ModelError(
                f"`{name}` is assigned in a traced loop that sometimes makes no pass; "
                "use np.where for a number, write a tensor in place, or loop with range",
                [loop],
            )


def _is_harmless(old: Any, new: Any, level: Level) -> bool:
    if type(old) is Held and type(new) is Held:
        is_whole = every(old.spec)[0].window is None and every(new.spec)[0].window is None
        if old.tensor is new.tensor or (is_whole and same(old.address, new.address)):
            return True
    return _refuses_later(new, level)


def _refuses_later(value: Any, level: Level) -> bool:
    """A value of the loop's own index raises if it is used where the loop made no pass."""
    if type(value) is tuple:
        return any(_refuses_later(item, level) for item in value)
    number = value.address if type(value) is Held else value
    inner = number.level if type(number) is Traced else None
    while inner is not None and inner is not level:
        inner = inner.parent
    return inner is level


@lru_cache(maxsize=256)
def _is_temporary(name: str, loop: Place) -> bool:
    """Whether the loop's own code assigns the variable, and nothing reads that value once it has ended."""
    steps = list(dis.get_instructions(loop.code))
    index = {step.offset: at for at, step in enumerate(steps)}
    first = index[loop.offset]
    stop = index[steps[first].argval]
    if name in loop.code.co_freevars or not any(_use(step, name) == "store" for step in steps[first:stop]):
        return False
    waiting, seen = [stop], set()
    while waiting:
        at = waiting.pop()
        if at in seen or at == len(steps):
            continue
        seen.add(at)
        step = steps[at]
        use = _use(step, name)
        if use == "read":
            return False
        if use is None:
            if step.opcode in dis.hasjrel:
                waiting.append(index[step.argval])
            if "_IF_" in step.opname or not step.opname.startswith(_ALWAYS_LEAVES):
                waiting.append(at + 1)
    return True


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
