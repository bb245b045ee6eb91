"""The magics, and what loading the extension does."""

from IPython.core.interactiveshell import InteractiveShell

from msot_jupyter import stand_ins
from msot_jupyter.magics.common import offer_language, render_traceback
from msot_jupyter.magics.compare import CompareMagics
from msot_jupyter.magics.kpp import KppMagics
from msot_jupyter.magics.msopgen import MsopgenMagics
from msot_jupyter.magics.msprof import MsprofMagics
from msot_jupyter.magics.mstx_range import RangeMagics
from msot_jupyter.model.errors import ModelError


def load(shell: InteractiveShell) -> None:
    stand_ins.install()
    offer_language(shell)
    # IPython asks an exception for this, so a model in a plain cell fails as neatly as one in %%kpp.
    ModelError._render_traceback_ = render_traceback  # type: ignore[attr-defined]
    shell.register_magics(KppMagics, RangeMagics, CompareMagics, MsprofMagics, MsopgenMagics)
