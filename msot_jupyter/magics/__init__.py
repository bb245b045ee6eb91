"""The magics. Loading the extension registers the Magics class of each module here that has one."""

import pkgutil
from importlib import import_module

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics

from msot_jupyter import stand_ins
from msot_jupyter.magics.common import offer_language, render_traceback
from msot_jupyter.model.errors import ModelError


def load(shell: InteractiveShell) -> None:
    stand_ins.install()
    offer_language(shell)
    # IPython asks an exception for this, so a model in a plain cell fails as neatly as one in %%kpp.
    ModelError._render_traceback_ = render_traceback  # type: ignore[attr-defined]
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, Magics) and value.__module__ == module.__name__:
                shell.register_magics(value)
