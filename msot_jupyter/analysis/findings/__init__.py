"""The sanitizer: what a model does that no chip could, or that would give a wrong answer."""

from collections.abc import Iterable, Sequence

import numpy as np

from msot_jupyter.analysis.findings.capacity import capacity_findings
from msot_jupyter.analysis.findings.finding import Finding
from msot_jupyter.analysis.findings.operands import operand_findings
from msot_jupyter.analysis.run import Run, once_per_run

__all__ = ["Finding", "quick_findings"]


@once_per_run
def quick_findings(run: Run) -> Sequence[Finding]:
    """Those about capacity and operands, errors first. A run read from files has none."""
    if run.part:
        return _touching(run, quick_findings(run.whole))
    if run.simulation is None:
        return ()
    return _in_order([*capacity_findings(run.simulation), *operand_findings(run.simulation.program)])


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (not found.is_error, found.file, found.line))


def _touching(run: Run, findings: Sequence[Finding]) -> list[Finding]:
    simulation = run.whole.simulation
    if not findings or simulation is None or run.part is None or run.part.rows is None:
        return []
    inside = np.zeros(len(simulation.program), bool)
    inside[run.part.rows if simulation.ran is None else simulation.ran[run.part.rows]] = True
    return [found for found in findings if inside[found.rows].any()]
