"""What a cell or a command says about the Chips that its code opens, and what those Chips gave."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msot_jupyter.model.variant import Variant
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.run import Run

if TYPE_CHECKING:
    from msot_jupyter.check.ledger import Ledger

# In the environment of a script under `msot check`: the folder in which its child processes report.
LEDGER_VARIABLE = "MSOT_CHECK_LEDGER"

# What a sweep's worker process must call first, so that imports mean the same there as here.
WORKER_SET_UP: set[Callable[[], None]] = set()


@dataclass
class Surroundings:
    name: str | None = None  # for the Profiles
    # chip, timing, sync, cache and hit_ratio, for a Chip that does not say.
    options: dict[str, Any] = field(default_factory=dict)
    range_label: str | None = None  # each model is one range of this name
    add: Callable[[Profile], None] = lambda _: None  # called as each Chip ends
    # Called as each Chip opens. What it gives is called once the model is simulated, even if it deadlocks.
    begin: Callable[[], Callable[[Run], None]] = lambda: lambda _: None
    # Called with the name of a sweep that has no winner, and why each configuration failed.
    reject: Callable[[str, list[str]], None] = lambda *_: None
    folders: list[str] = field(default_factory=list)  # that msKPP's files were written to
    output_parent: Path | None = None  # for those folders, in place of the working directory
    # Tuning sets these. A trial writes none of msKPP's files, and what it does to arrays can be undone.
    writes_files: bool = True
    computes_values: bool = True
    overwritten: list[tuple[Any, Any]] | None = None  # each array that a launch writes, and its old values
    variant: Variant | None = None


_SURROUNDINGS: ContextVar[Surroundings | None] = ContextVar("surroundings", default=None)
# A new thread inherits no context variable, so a script's surroundings are kept here too.
_OF_EVERY_THREAD: list[Surroundings] = []


def current() -> Surroundings:
    if around := _SURROUNDINGS.get() or next(reversed(_OF_EVERY_THREAD), None):
        return around
    if folder := os.environ.get(LEDGER_VARIABLE):
        from msot_jupyter.check.ledger import Ledger

        around = reporting_to(ledger := Ledger(folder))
        around.options = ledger.shared_options()
    return around or Surroundings()


def reporting_to(ledger: "Ledger") -> Surroundings:
    """msKPP's files go to the ledger's folder. A script may read them from `chip.output_dir`."""
    return Surroundings(
        add=lambda profile: ledger.check(profile.run),
        begin=ledger.begin,
        reject=ledger.reject,
        output_parent=ledger.folder,
    )


@contextmanager
def surrounded(surroundings: Surroundings) -> Iterator[Surroundings]:
    token = _SURROUNDINGS.set(surroundings)
    try:
        yield surroundings
    finally:
        _SURROUNDINGS.reset(token)


@contextmanager
def surrounded_in_every_thread(surroundings: Surroundings) -> Iterator[None]:
    _OF_EVERY_THREAD.append(surroundings)
    try:
        with surrounded(surroundings):
            yield
    finally:
        _OF_EVERY_THREAD.pop()
