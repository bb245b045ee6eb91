"""Runs one configuration, and undoes its side effects unless it is the winner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import walk_tb
from typing import Any

from msot_jupyter.analysis.trials import Config, Outcome, outcome_of
from msot_jupyter.chip import Chip
from msot_jupyter.errors import ModelError
from msot_jupyter.errors.places import describe_line
from msot_jupyter.errors.tracebacks import users_part
from msot_jupyter.model import surroundings
from msot_jupyter.profile import Profile

_LONGEST_REASON = 2000


@dataclass
class Attempt:
    final: bool  # it may be the winner, so it does all that a plain run would
    keep: bool = False  # set within the attempt, to let its effects stand
    profiles: list[Profile] = field(default_factory=list)  # the first and the last that it made


class Subject(ABC):
    """What is tuned. Workers get a pickled copy."""

    reads_values = True  # if not, a trial's launches need not compute their outputs

    def __init__(self, around: surroundings.Surroundings) -> None:
        self._name, self._options = around.name, around.options

    @abstractmethod
    def call(self, config: Config) -> object: ...

    @contextmanager
    def attempting(self, attempt: Attempt) -> Iterator[None]:
        def add(profile: Profile) -> None:
            attempt.profiles[1:] = [profile]

        overwritten: list[tuple[Any, Any]] = []
        around = surroundings.Surroundings(self._name, self._options, add=add, overwritten=overwritten)
        around.writes_files, around.computes_values = attempt.final, attempt.final or self.reads_values
        around.folders = surroundings.current().folders
        try:
            with surroundings.surrounded(around):
                yield
        finally:
            for array, values in [] if attempt.keep else reversed(overwritten):
                if array.flags.writeable:
                    array[...] = values

    def profile(self, config: Config) -> Profile:
        """Has no side effects, and raises whatever the model does."""
        with self.attempting(attempt := Attempt(final=False)):
            return _profile_in(self.call(config), attempt)

    def measure(self, config: Config) -> Outcome:
        try:
            return outcome_of(self.profile(config).run, in_full=False)
        except Exception as error:  # noqa: BLE001 - it is listed with the configuration
            return _failure(error)

    def confirm(self, config: Config) -> tuple[Outcome, Profile | None]:
        """Makes every check. If they pass, this was a plain run of the model, and gives its Profile."""
        attempt = Attempt(final=True)
        try:
            with self.attempting(attempt):
                profile = _profile_in(self.call(config), attempt)
                outcome = outcome_of(profile.run, in_full=True)
                attempt.keep = not outcome.reason
        except Exception as error:  # noqa: BLE001 - it is listed with the configuration
            return _failure(error), None
        return outcome, profile if attempt.keep else None


class Function(Subject):
    def __init__(self, function: Callable[..., Any], *, reads_values: bool = True) -> None:
        super().__init__(surroundings.current())
        self._function, self.reads_values = function, reads_values

    def call(self, config: Config) -> object:
        return self._function(**config)


def _profile_in(returned: object, attempt: Attempt) -> Profile:
    """msKL's tuned functions launch one kernel and return nothing."""
    if isinstance(returned, Profile | Chip):
        return returned if isinstance(returned, Profile) else returned.profile
    if len(attempt.profiles) == 1:
        return attempt.profiles[0]
    ran = "several models" if attempt.profiles else "no model"
    raise ModelError(f"the function ran {ran} and returned {type(returned).__name__}; return a Profile", ())


def _failure(error: Exception) -> Outcome:
    text = " ".join(str(error).replace("\n  ", "; ").split())[:_LONGEST_REASON]
    if isinstance(error, ModelError):  # it names its own lines
        return Outcome(reason=text)
    places = [
        describe_line(at.f_code.co_filename, line, for_result=True)
        for at, line in walk_tb(users_part(error.__traceback__))
    ]
    return Outcome(reason="; ".join([f"{type(error).__name__}: {text}".removesuffix(": "), *places[-1:]]))
