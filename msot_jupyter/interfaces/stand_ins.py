"""Makes `import mskpp` and `import mstx` give ours. The wheel ships no packages of those names."""

import sys
from types import ModuleType

from msot_jupyter import mskpp, mstx

_STAND_INS = {"mskpp": mskpp, "mskpp.apis": mskpp, "mskpp.core": mskpp, "mstx": mstx}
_displaced: dict[str, ModuleType | None] = {}


def install() -> None:
    for name, module in _STAND_INS.items():
        _displaced.setdefault(name, sys.modules.get(name))
        sys.modules[name] = module


def uninstall() -> None:
    while _displaced:
        name, module = _displaced.popitem()
        sys.modules.pop(name, None)
        if module:
            sys.modules[name] = module
