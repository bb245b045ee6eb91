"""Faults that leave no row in the Program, so that only its front end can tell of them."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import MOST_OF_A_KIND, WARNING, Fault, Finding, Wording, finding_at, site_code
from msot_jupyter.ir.faults import Noticed
from msot_jupyter.ir.program import Program

_UNCALLED = Fault("initcheck", WARNING, "instruction never called")


def noticed_findings(program: Program) -> Iterator[Finding]:
    by_kind: dict[Fault, dict[tuple[int, int], list[Noticed]]] = {}
    for one in program.faults:
        lines = by_kind.setdefault(Fault(one.check, one.severity, one.kind), {})
        line = program.sources.sites[one.site][:2]
        lines.setdefault(
            line if line in lines or len(lines) < MOST_OF_A_KIND else next(reversed(lines)), []
        ).append(one)
    for fault, lines in by_kind.items():
        for alike in lines.values():
            first = alike[0]
            yield finding_at(
                fault,
                Wording(first.problem, first.cure, first.tensor),
                [program.code.location(first.site)],
                site_code(program, first.site),
                np.array([one.row for one in alike if one.row >= 0], np.int64),
                cores={program.cores[core] for one in alike for core in one.cores},
                count=sum(one.times for one in alike),
            )


def uncalled_findings(program: Program) -> Iterator[Finding]:
    for name, location, nearest in program.code.uncalled(program):
        wording = Wording(f"{name} is built but never called, so it does nothing", f"write {name}(...)()")
        yield finding_at(_UNCALLED, wording, [location], [str(location)], np.array([nearest]))
