"""What an operator project's build defines before the kernel's source."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msot_jupyter.ascendc.host.cann_numbers import DATA_TYPES, FORMATS
from msot_jupyter.ascendc.host.prototype import Bound
from msot_jupyter.ascendc.host.tiling_run import Tiling

_REGISTERED = re.compile(r"\bREGISTER_TILING_DEFAULT\s*\(([^()]+)\)")


def macros(bound: Sequence[Bound], tiling: Tiling) -> dict[str, object]:
    defined: dict[str, object] = {"MSOT_PROJECT_KERNEL": 1, "TILING_KEY_VAR": f"{tiling.key}UL"}
    defined |= {dtype.name: number for number, dtype in DATA_TYPES.items()}
    defined |= {name: number for number, name in FORMATS.items()}
    for one in bound:
        name, dtype = one.parameter.name.upper(), DATA_TYPES[one.dtype]
        defined |= {f"DTYPE_{name}": dtype.cpp_name, f"ORIG_DTYPE_{name}": dtype.name}
        defined.setdefault(f"FORMAT_{name}", FORMATS[one.format])
    return defined


def default_struct(
    described: Mapping[str, Any], operator: str, tiling: Tiling, kernel_code: str
) -> str | None:
    """The struct that GET_TILING_DATA gives."""
    registered, named = dict(described["registered"]), _REGISTERED.search(kernel_code)
    last = next((name for name, _ in reversed(described["structs"])), None)
    own = registered.get(f"{operator}_{tiling.key}") or registered.get(operator, last)
    return tiling.instance.struct or (named[1].strip() if named else own)


def structs(described: Mapping[str, Any]) -> str:
    """Each BEGIN_TILING_DATA_DEF as a plain struct."""
    return "".join(f"struct alignas(8) {name} {{ {members} }};\n" for name, members in described["structs"])
