"""The drop-in for msKPP: its names, with its timing as the default."""

from msot_jupyter import chip as _chip
from msot_jupyter import mstx as mstx
from msot_jupyter.model.language import *  # noqa: F403
from msot_jupyter.model.later_chips import LATER_CHIP_NAMES as _LATER_CHIP_NAMES
from msot_jupyter.model.mskpp_internals import MODULES as _INTERNALS


class Chip(_chip.Chip):
    __doc__ = _chip.Chip.__doc__
    default_timing = "mskpp"


globals().update(_LATER_CHIP_NAMES)


def __getattr__(name: str) -> object:
    """What msKPP has but leaves out of `from mskpp import *`."""
    if name == "autotune":
        from msot_jupyter.tuning import autotune

        return autotune
    if f"mskpp.{name}" in _INTERNALS:
        return _INTERNALS[f"mskpp.{name}"]
    raise AttributeError(f"module 'mskpp' has no attribute {name!r}")
