"""The options of a launch of Ascend C, whose pipes are ordered as its compiler orders them."""

import sys
from collections.abc import Mapping
from typing import Any

from msot_jupyter.ir.program import Program
from msot_jupyter.model import surroundings
from msot_jupyter.model.launching import Launch
from msot_jupyter.simulate.settings import Settings


def launch_of(name: str, options: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> Launch:
    """`options` override those of the surrounding cell or command, and `defaults` yield to them."""
    given = {option: value for option, value in options.items() if value is not None}
    return Launch(name, **{"sync": "compiled", **defaults, **surroundings.current().options, **given})


def settings_of(options: Mapping[str, Any]) -> Settings:
    return launch_of("", options).settings


def warn_of_faults(program: Program) -> None:
    """For a launch whose Profile may never be looked at."""
    if errors := [
        fault for fault in program.faults if fault.severity == "error" or fault.kind == "dtype mismatch"
    ]:
        where = program.code.location(errors[0].site)
        print(
            f"{where.file}:{where.line}: {errors[0].severity}: {errors[0].problem}; "
            "check() lists all findings",
            file=sys.stderr,
        )
