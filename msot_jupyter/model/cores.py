"""Core: chooses the core that instructions go to."""

import re
from typing import Any, Self

from msot_jupyter.errors import ModelError
from msot_jupyter.model.recorder import IDLE, Recorder, open_recorder
from msot_jupyter.model.tracing.traced import Int, as_int
from msot_jupyter.model.tracing.varying import Varying, number

CORE_NAME = "[A-Za-z0-9]{1,128}"
_is_core_name = re.compile(CORE_NAME).fullmatch


class Core:
    """Within `with Core("AIV0"):`, instructions run on that core.

    A name has 1 to 128 letters and digits. `Core("AIV", index)` is the core `AIV<index>`.
    Without a Core, everything runs on one unnamed core.
    """

    def __init__(self, core_type_name: "str | Varying", index: Int | None = None) -> None:
        for name in core_type_name.choices if isinstance(core_type_name, Varying) else (core_type_name,):
            if not isinstance(name, str) or not _is_core_name(name):
                raise ModelError(
                    f'a core\'s name has 1 to 128 letters and digits, such as "AIV0", not {name!r}'
                )
        self.name = core_type_name
        self.index = None if index is None else as_int(index, "a core's index")
        self._outer: list[tuple[Recorder, Any]] = []

    def number(self, recorder: Recorder) -> Any:
        if self.index is None and isinstance(self.name, str):
            return recorder.core_number(self.name)

        def numbered(name: str, index: int | None) -> int:
            if index is not None and index < 0:
                raise ModelError(f"a core's index cannot be negative, as {index} is")
            return recorder.core_number(name if index is None else f"{name}{index}")

        return number(recorder.lift(numbered, self.name, self.index))

    def __enter__(self) -> Self:
        recorder = open_recorder()
        self._outer.append((recorder, recorder.core))
        recorder.select_core(self.number(recorder))
        return self

    def __exit__(self, *exception: object) -> None:
        recorder, core = self._outer.pop()
        recorder.select_core(core)


def check_kind(kind: object) -> str:
    if not isinstance(kind, str) or kind.upper() not in ("AIC", "AIV"):
        raise ModelError(f'the kind of core is "AIC" (cube) or "AIV" (vector), not {kind!r}')
    return kind.upper()


def core_around() -> str:
    """For `with Core(name), Chip(...)`: the core that was chosen before any Chip was open."""
    return next(name for name, at in IDLE.cores.items() if at == IDLE.core)
