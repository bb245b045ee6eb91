"""Fills in the templates."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, /, **values: Any) -> str:
    """Nothing is escaped here: a value must be a checked name, or a literal of the template's language."""
    return _environment().get_template(f"{template}.jinja").render(values)


class Namer:
    """Gives out identifiers: the name itself or, if that is taken, the name with underscores after it."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._taken = set(reserved)

    def take(self, name: str) -> str:
        # Both languages keep names that begin with two underscores for themselves.
        name = f"arg{name}" if name.startswith("__") else name
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name
