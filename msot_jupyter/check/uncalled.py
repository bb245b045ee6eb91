"""Instructions that are built and never called. They leave no row, so the front end looks for them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msot_jupyter.check.finding import WARNING, Fault, Finding, Wording, finding
from msot_jupyter.ir.program import Program

_UNCALLED = Fault("initcheck", WARNING, "instruction never called")


def uncalled_findings(program: Program) -> Iterator[Finding]:
    for name, location, nearest in program.code.uncalled(program):
        wording = Wording(f"{name} is built but never called, so it does nothing", f"write {name}(...)()")
        found = finding(program, _UNCALLED, wording, (nearest,), np.array([nearest]), 1)
        message = f"{wording.problem}; {wording.cure}"
        yield replace(found, message=message, line=location.line, cores="", code=(str(location),))
