"""What a cell or a command says about the Chips that its code opens, and what those Chips gave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msot_jupyter.profile import Profile


@dataclass
class Surroundings:
    name: str | None = None  # for the Profiles
    # chip, timing, sync, cache and hit_ratio, for a Chip that does not say.
    options: dict[str, Any] = field(default_factory=dict)
    range_label: str | None = None  # each model is one range of this name
    add: Callable[[Profile], None] = lambda _: None  # called as each Chip ends
    folders: list[str] = field(default_factory=list)  # that msKPP's files were written to
    output_parent: Path | None = None  # for those folders, in place of the working directory
    # Tuning sets these. A trial writes none of msKPP's files, and what it does to arrays can be undone.
    writes_files: bool = True
    computes_values: bool = True
    overwritten: list[tuple[Any, Any]] | None = None  # each array that a launch writes, and its old values


_SURROUNDINGS: ContextVar[Surroundings | None] = ContextVar("surroundings", default=None)


def current() -> Surroundings:
    return _SURROUNDINGS.get() or Surroundings()


@contextmanager
def surrounded(surroundings: Surroundings) -> Iterator[Surroundings]:
    token = _SURROUNDINGS.set(surroundings)
    try:
        yield surroundings
    finally:
        _SURROUNDINGS.reset(token)
