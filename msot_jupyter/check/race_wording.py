"""Races as findings: one for each pair of lines and of pipes."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.conflicts import WAR, WAW, Conflicts
from msot_jupyter.check.cures import OWN_PART, cure_across_cores, cure_within_core
from msot_jupyter.check.finding import ERROR, WARNING, Fault, Finding, Wording, by_lines, finding, merged
from msot_jupyter.check.order import Order
from msot_jupyter.hardware.core import UNITS
from msot_jupyter.ir import spelling
from msot_jupyter.ir.columns import Index, run_starts
from msot_jupyter.ir.instructions import is_atomic
from msot_jupyter.ir.program import Program
from msot_jupyter.simulate.simulation import Simulation

_HAZARDS = (
    ("RAW", "may read it before {} has written it"),
    ("WAR", "may overwrite it before {} has read it"),
    ("WAW", "may write it before {} does"),
)
_OVERWRITE = Fault("memcheck", WARNING, "cores overwrite each other")


def race_findings(simulation: Simulation, order: Order, races: Conflicts) -> Iterator[Finding]:
    program = simulation.program
    is_across = (program.core.take(races.earlier) != program.core.take(races.later)) | (races.in_turn > 0)
    variant = (races.source * len(UNITS) + races.target) * 2 + is_across
    for members in by_lines(program, races.later, races.earlier, variant):
        # Two instructions may clash in several ways, as when one works in place. RAW is the one to tell.
        first = members[(races.hazard.take(members) * 2 + races.in_turn.take(members)).argmin()]
        earlier, later = races.earlier.take(members), races.later.take(members)
        example = races.take(np.array([first]))
        # Huawei asks for a barrier on these two pipes, but its own samples run without one.
        is_mild = example.source[0] == example.target[0] and UNITS[example.source[0]] in ("MTE1", "CUBE")
        fault = Fault("racecheck", WARNING if is_mild else ERROR, _HAZARDS[example.hazard[0]][0])
        wording = _word(simulation, order, example, np.array([earlier, later]))
        rows, count = np.concatenate([later, earlier]), int(np.count_nonzero(run_starts(later)))
        yield finding(
            program, fault, wording, (int(races.later[first]), int(races.earlier[first])), rows, count
        )


def _word(simulation: Simulation, order: Order, example: Conflicts, repeats: Index) -> Wording:
    """`repeats` has the earlier and the later rows of all the races like it."""
    program = simulation.program
    earlier, later, slot, hazard, source, target, in_turn = (int(column[0]) for column in example)
    is_across = program.core[earlier] != program.core[later]
    name, operand = program.name(later, slot), program.signatures[program.signature[later]].operands[slot]
    assert operand is not None
    first, second = (
        _access(program, row, UNITS[unit], later, with_core=is_across)
        for row, unit in ((earlier, source), (later, target))
    )
    kind, phrase = _HAZARDS[hazard]
    clash = f"{second} {phrase.format(first)}"
    atomics = [is_atomic(program.signatures[program.signature[row]]) for row in (earlier, later)]
    if operand.memory == "GM" and any(atomics):
        clash = f"{second} and {first} are in no order, and only one is atomic"
    problem = f"{kind} race on {name}{f' in {operand.memory}' * (name[0] == '`')}: {clash}"
    units = UNITS[source], UNITS[target]
    if in_turn:
        problem += ". Their blocks happen to run in turn on this chip, but with more cores they run at once"
        cure = OWN_PART
    elif not is_across:
        overlapping = "small products" if units[0] == "CUBE" else "the copies of one pipe"
        problem += f", since {overlapping} overlap in time" * (source == target)
        cure = cure_within_core(simulation, earlier, later, units, hazard)
    elif hazard == WAW and not any(atomics):
        cure = f"give each core its own part, or sum with {spelling.atomic_sum(program)}"
        if program.site[earlier] != program.site[later]:
            cure += f", or {cure_across_cores(simulation, order, earlier, later, units, repeats)}"
    else:
        cure = cure_across_cores(simulation, order, earlier, later, units, repeats)
        if hazard == WAR and not simulation.arguments:
            cure += ". If the read wants the new data, order them the other way"
    return Wording(problem, cure, name)


def _access(program: Program, row: int, unit: str, seen_from: int, *, with_core: bool) -> str:
    step, pipe = spelling.step_of(program, row, seen_from), spelling.pipe(program, unit)
    if unit == "SCALAR" != program.signatures[program.signature[row]].unit:
        return f"{step}, which takes it as a scalar on {pipe},"
    return f"{step} on {spelling.core_of(program, row)}" if with_core else f"{step} on {pipe}"


def overwrite_findings(program: Program, lost: Conflicts) -> Iterator[Finding]:
    def word(at: int) -> Wording:
        earlier, later, slot = (int(column[at]) for column in lost[:3])
        first, second = (spelling.core_of(program, row) for row in (earlier, later))
        name = program.name(later, slot)
        problem = (
            f"cores overwrite each other in {name}: {second} writes bytes that {first} writes "
            f"at {spelling.line_of(program, earlier, later)}, so one result is lost"
        )
        return Wording(
            problem, f"give each core its own part, or sum with {spelling.atomic_sum(program)}", name
        )

    return merged(program, _OVERWRITE, word, lost.later, lost.earlier)
