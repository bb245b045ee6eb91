"""What a traced loop must leave exactly as a plain one does."""

import ast
import warnings
from contextlib import redirect_stdout
from io import StringIO

import numpy as np

from msot_jupyter.ir.limits import OFFSET_BITS, OFFSET_MASK
from msot_jupyter.model.tracing.loops import tracing
from msot_jupyter.model.tracing.syntax_trees import compile_model


def described(profile):
    """Each row, with tensors numbered in order of use; and the ranges."""
    simulation = profile.run.simulation
    program, numbers, rows = simulation.program, {}, []
    for row, addresses in enumerate(program.address.T.tolist()):
        signature = program.signatures[program.signature[row]]
        places = [
            (numbers.setdefault(at >> OFFSET_BITS, len(numbers)), at & OFFSET_MASK) if operand else at
            for at, operand in zip(addresses, signature.operands, strict=True)
        ]
        lines = [(site.function, site.line) for site in program.sources.stack(int(program.site[row]))]
        times = int(simulation.times.start[row]), int(simulation.times.end[row])
        rows.append((lines, program.cores[program.core[row]], signature, places, times))
    return rows, profile.ranges.to_dict()


def outcome(source, when):
    """The rows, variables, output and error of a script that leaves `profile` and `left`."""
    namespace, printed = {"__name__": __name__}, StringIO()
    with tracing(when), redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
        try:
            exec(compile_model(ast.parse(source), "model.py"), namespace)
        except Exception as error:  # noqa: BLE001 - the two must raise alike
            return {"error": (type(error), str(error)), "printed": printed.getvalue()}
    kinds = int | float | str | np.generic | namespace["Tensor"]
    left = {name: repr(value) for name, value in namespace["left"].items() if isinstance(value, kinds)}
    rows, ranges = described(namespace["profile"])
    state = [repr(namespace.get(name)) for name in ("seen", "state", "TABLE")]
    return {"rows": rows, "ranges": ranges, "left": left, "state": state, "printed": printed.getvalue()}
