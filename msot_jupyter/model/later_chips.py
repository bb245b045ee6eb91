"""msKPP's undocumented names for a later chip. They import, so that scripts load, and refuse when used."""

from collections.abc import Callable
from typing import NoReturn

from msot_jupyter.errors import ModelError


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        """Not on Atlas A2 and A3."""
        raise ModelError(
            f"{name} belongs to a later chip than Atlas A2 and A3; use the vector instructions on UB"
        )

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


LATER_CHIP_NAMES = {
    name: _refusing(name)
    for name in ("VecScope", "rv_vadd", "rv_vadds", "rv_vsub", "rv_vmax", "rv_vmin", "rv_vabsdif")
}
