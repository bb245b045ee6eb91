"""Makes `import mskpp`, `mstx` and `mskl` give ours. The wheel ships no packages of those names."""

import sys
from importlib.machinery import PathFinder
from types import ModuleType

from msot_jupyter import mskpp, mstx
from msot_jupyter.interfaces import mskl
from msot_jupyter.model import mskpp_internals
from msot_jupyter.model.surroundings import WORKER_SET_UP

_STAND_INS = {
    "mskpp": mskpp,
    "mskpp.apis": mskpp,
    "mskpp.core": mskpp,
    "mstx": mstx,
} | mskpp_internals.MODULES
_displaced: dict[str, ModuleType | None] = {}


def install() -> None:
    # The real msKL launches kernels on a device, which ours cannot, so it is never displaced.
    launcher = {} if PathFinder.find_spec("mskl") else {"mskl": mskl}
    for name, module in (_STAND_INS | launcher).items():
        _displaced.setdefault(name, sys.modules.get(name))
        sys.modules[name] = module
    WORKER_SET_UP.add(install)


def uninstall() -> None:
    WORKER_SET_UP.discard(install)
    while _displaced:
        name, module = _displaced.popitem()
        sys.modules.pop(name, None)
        if module:
            sys.modules[name] = module
