"""Instructions that are built and never called. They leave no row, so they are found in the source."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from types import CodeType

import numpy as np

from msot_jupyter.check.finding import WARNING, Fault, Finding, Wording, finding
from msot_jupyter.errors.places import Place, describe_line, is_ready_model
from msot_jupyter.ir.instructions import INSTRUCTIONS
from msot_jupyter.ir.program import Program
from msot_jupyter.model.naming import nodes_around

_UNCALLED = Fault("initcheck", WARNING, "instruction never called")


def uncalled_findings(program: Program) -> Iterator[Finding]:
    """In the functions and cells that issued any instruction."""
    # A user's own function may have an instruction's name.
    names = {*INSTRUCTIONS, "mmad"} - {site.function for site in program.sources.sites}
    sites, rows = np.unique(program.site, return_index=True)
    first_rows: dict[CodeType, list[int]] = {}
    for site, row in zip(sites.tolist(), rows.tolist(), strict=True):
        first_rows.setdefault(program.places[site].code, []).append(row)
    for code, own in first_rows.items():
        for name, line in () if is_ready_model(code) else _dropped_calls(code, names):
            nearest = own[np.argmin([abs(program.place(row).line - line) for row in own])]
            wording = Wording(f"{name} is built but never called, so it does nothing", f"write {name}(...)()")
            found = finding(program, _UNCALLED, wording, (nearest,), np.array([nearest]), 1)
            message = f"{wording.problem}; {wording.cure}"
            yield replace(
                found, message=message, line=line, cores="", code=(describe_line(code.co_filename, line),)
            )


def _dropped_calls(code: CodeType, names: set[str]) -> Iterator[tuple[str, int]]:
    """The statements of `code` that are just a call of one of the names."""
    names = names.intersection(code.co_names)
    lines = {line for *_, line in code.co_lines()}
    for node in nodes_around(Place(code, 0)) if names else ():
        match node:
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))) if node.lineno in lines:
                if name in names:
                    yield name, node.lineno
