"""MindStudio Operator Tools in a notebook, with no device and no CANN."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msot_jupyter import mstx as mstx
from msot_jupyter.application import Application as Application
from msot_jupyter.application import compare as compare
from msot_jupyter.application import read_application as read_application
from msot_jupyter.chip import Chip as Chip
from msot_jupyter.errors import ModelError as ModelError
from msot_jupyter.model import language
from msot_jupyter.model.language import *  # noqa: F403
from msot_jupyter.profile import Profile as Profile
from msot_jupyter.profile import read as read

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from msot_jupyter import ascendc as ascendc
    from msot_jupyter import ops as ops
    from msot_jupyter import tiling as tiling
    from msot_jupyter.hardware.chips import find_chip as find_chip
    from msot_jupyter.simulate.deadlock import DeadlockError as DeadlockError
    from msot_jupyter.tuning import autotune as autotune
    from msot_jupyter.tuning import sweep as sweep
    from msot_jupyter.tuning.calibration import calibrate as calibrate

# Names that are imported on first use, so that a script pays only for what it needs, and their modules.
_LAZY = {
    "ascendc": "ascendc",
    "DeadlockError": "simulate.deadlock",
    "calibrate": "tuning.calibration",
    "find_chip": "hardware.chips",
    "mskpp": "mskpp",
    "ops": "ops",
    "tiling": "tiling",
    "sweep": "tuning",
    "autotune": "tuning",
}

if not TYPE_CHECKING:
    __all__ = [
        *(name for name in vars(language) if name[0] != "_"),
        "Application",
        "Chip",
        "mstx",
        "ModelError",
        "Profile",
        "compare",
        "read",
        "read_application",
        *_LAZY,
    ]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_LAZY[name]}")
    return module if name == _LAZY[name] else getattr(module, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


def load_ipython_extension(shell: "InteractiveShell") -> None:
    from msot_jupyter.interfaces import magics

    magics.load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    from msot_jupyter.interfaces import magics

    magics.unload(shell)
