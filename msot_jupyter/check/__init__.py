"""The sanitizer: what a model does that no chip could, or that would give a wrong answer.

Findings come errors first. A part of a run has the whole run's findings that touch it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msot_jupyter.check.capacity import capacity_findings
from msot_jupyter.check.core_kinds import core_kind_findings
from msot_jupyter.check.deadlocks import deadlock_findings
from msot_jupyter.check.finding import Finding
from msot_jupyter.check.locating import event_rows
from msot_jupyter.check.noticed import noticed_findings, uncalled_findings
from msot_jupyter.check.operands import operand_findings
from msot_jupyter.simulate.run import Run, once_per_run

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Finding", "all_findings", "findings_table", "quick_findings"]

# Up to this many instructions, checking everything takes no longer than a first paint may.
SMALL_MODEL = 50_000
NEEDS_A_MODEL = (
    "was read from files, which do not record tensors; only a model that was run here can be checked"
)
NOT_CHECKED = (
    "Only capacity and operands are checked here; for races and the rest, use check() or msot check."
)
MOST_IN_BRIEF = 3


@once_per_run
def quick_findings(run: Run) -> Sequence[Finding]:
    """Those about capacity, operands, kinds of core and deadlock. A run read from files has none."""
    if run.part:
        return _touching(run, quick_findings(run.whole))
    simulation = run.simulation
    if simulation is None:
        return ()
    return _in_order(
        deadlock_findings(simulation),
        noticed_findings(simulation.program),
        core_kind_findings(simulation),
        capacity_findings(simulation),
        operand_findings(simulation.program, simulation.settings.chip),
    )


@once_per_run
def all_findings(run: Run) -> Sequence[Finding]:
    """Of all four checks. What a deadlocked model does with its data is left until it can finish."""
    from msot_jupyter.check.alignment import alignment_findings
    from msot_jupyter.check.consequences import without_consequences
    from msot_jupyter.check.dataflow import dataflow_findings
    from msot_jupyter.check.flag_use import flag_findings
    from msot_jupyter.check.order import Order

    if run.part:
        return _touching(run, all_findings(run.whole))
    simulation = run.simulation
    if simulation is None or not len(simulation.program):
        return quick_findings(run)
    simulation, ran = simulation.on_chip, simulation.ran
    order = Order(simulation.graph)
    found = _in_order(
        quick_findings(run),
        deadlock_findings(simulation) if ran is None else (),  # msKPP's machine runs what the chip cannot
        alignment_findings(simulation.program),
        flag_findings(simulation, order),
        uncalled_findings(simulation.program),
        () if simulation.graph.stuck else dataflow_findings(simulation, order),
    )
    return without_consequences(simulation.program, found)


def is_quick_to_check(run: Run) -> bool:
    simulation = run.whole.simulation
    return simulation is None or len(simulation.program) <= SMALL_MODEL


def tally(findings: Sequence[Finding]) -> str:
    """As in "1 error, 2 warnings"."""
    counts = Counter(one.severity for one in findings)
    return ", ".join(f"{n:,} {severity}{'s' * (n > 1)}" for severity, n in counts.items()) or "no findings"


def brief_lines(run: Run, *, in_full: bool = True) -> list[str]:
    """The first errors, for a summary in text. Without `in_full`, a large model gets the quick checks."""
    in_full = in_full or is_quick_to_check(run)
    found = all_findings(run) if in_full else quick_findings(run)
    lines = [str(one) for one in found[:MOST_IN_BRIEF] if one.is_error]
    if len(found) > len(lines):
        lines.append(f"{tally(found)}: check() or `msot check` lists them")
    return lines if in_full else [*lines, NOT_CHECKED]


def findings_table(run: Run) -> pd.DataFrame:
    from msot_jupyter.check.dataframe import table_of

    if run.whole.simulation is None:
        raise ValueError(f"{run.whole.trace.name} {NEEDS_A_MODEL}")
    return table_of(all_findings(run))


def _in_order(*findings: Iterable[Finding]) -> list[Finding]:
    found = [one for some in findings for one in some]
    return sorted(found, key=lambda one: (not one.is_error, one.file, one.line))


def _touching(run: Run, findings: Sequence[Finding]) -> list[Finding]:
    """A deadlock cuts the whole run short, so it touches every part."""
    return [one for one in findings if one.kind == "deadlock" or len(event_rows(run, one.rows))]
