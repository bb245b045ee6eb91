"""What a wrong model raises."""

from collections.abc import Iterable
from typing import Any

from msot_jupyter.errors.places import user_place


class ModelError(ValueError):
    """A model that cannot run. The message gives the cause, the cure and the user's line."""

    def __init__(self, message: str, places: Iterable[Any] | None = None) -> None:
        self.cause = message
        self.places: list[Any] = [user_place()] if places is None else list(places)
        super().__init__("\n  ".join([message, *map(str, self.places)]))

    def __reduce__(self) -> tuple[Any, ...]:
        # The message already holds the place; a worker process must not add its own.
        return type(self), (str(self), ())


class ModelTypeError(ModelError, TypeError):
    """An argument of the wrong type."""


class ModelIndexError(ModelError, IndexError):
    """An index outside a tensor."""


def one_of(names: Iterable[object]) -> str:
    """The names as "A, B or C"."""
    *first, last = map(str, names)
    return f"{', '.join(first)} or {last}" if first else last
