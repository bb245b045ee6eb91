"""A control whose first option stands for no choice, as "All cores" does."""

from collections.abc import Sequence
from typing import Any

# ipywidgets takes a value of None to mean that nothing is selected, and shows a blank.
_NONE = object()


def options_of(none: str | None, names: Sequence[str]) -> list[tuple[str, object]]:
    """`none` is the label of the option that stands for None, if there is one."""
    return [*([(none, _NONE)] if none else []), *((name or "unnamed", name) for name in names)]


def chosen_in(control: Any) -> Any:
    return None if control.value is _NONE else control.value


def show_in(control: Any, name: str | None) -> None:
    """A name that is not on offer leaves the control as it is."""
    value = _NONE if name is None else name
    if any(value == offered for _, offered in control.options):
        control.value = value
