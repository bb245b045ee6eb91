"""Instructions, memories and flags on a kind of core that lacks them, and more cores than the chip has."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import ERROR, WARNING, Fault, Finding, Wording, finding, merged
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.hardware.topology import CoreKind
from msot_jupyter.ir import spelling
from msot_jupyter.ir.columns import Index, rows_at
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import Channel, Signature
from msot_jupyter.simulate.simulation import Simulation
from msot_jupyter.trace import Role

_WRONG_CORE = Fault("memcheck", ERROR, "wrong kind of core")
_WRONG_PIPES = Fault("synccheck", ERROR, "no such flag")
_TOO_MANY = Fault("memcheck", ERROR, "too many cores")

_CURES_IN_A_LAUNCH = {
    "cube": 'make it a @kernel(kind="cube"), or in a mix kernel put it under `with on_cube():`',
    "vector": 'make it a @kernel(kind="vector"), or in a mix kernel put it under `for sub in on_vectors():`',
}


def core_kind_findings(simulation: Simulation) -> Iterator[Finding]:
    """A core whose name gives no kind, such as msKPP's unnamed one, may do all that any kind can."""
    program, chip = simulation.program, simulation.settings.chip
    kinds = [chip.kind_of(name) for name in program.cores]
    for kind in dict.fromkeys(kinds):
        allowed = [chip.cores[kind]] if kind else list(chip.cores.values())
        is_lacking = np.array(
            [all(_lacks(program, core, one) for core in allowed) for one in program.signatures]
        )
        if kind is None:  # where an operand is in the wrong memory, another finding says so
            is_lacking &= program.table(lambda one: one.role != Role.WORK or bool(one.path), np.bool_)
        if is_lacking.any():
            is_of_kind = np.array([own == kind for own in kinds])
            rows = np.flatnonzero(is_lacking.take(program.signature) & is_of_kind.take(program.core))
            yield from _findings(simulation, kind, rows)
    yield from _too_many_cores(simulation, kinds)


def _lacks(program: Program, core: CoreKind, signature: Signature) -> str | None:
    """What a kind of core would need for an instruction, and does not have."""
    channel = signature.options
    if isinstance(channel, Channel) and channel.from_core == channel.to_core:
        if channel.to_unit in core.flags.get(channel.from_unit, ()):
            return None
        return "flag from " + " to ".join(spelling.pipe(program, unit) for unit in channel[1::2])
    if signature.role == Role.WAIT:  # for another core, which holds every pipe
        return None
    if signature.role == Role.BARRIER and signature.unit == "SCALAR":
        return f"barrier on {spelling.pipe(program, 'SCALAR')}"
    if signature.path:
        source, _, target = signature.path.partition("_TO_")
        absent = [memory for memory in (source, target) if memory not in ("GM", *core.memories)]
        return None if signature.path in core.paths else next(iter(absent), f"path from {source} to {target}")
    if signature.unit not in ("ALL", *core.pipes):
        return spelling.pipe(program, signature.unit)
    if signature.unit == "SCALAR":
        memories = (one.memory for one in signature.operands if one)
        return next((memory for memory in memories if memory not in ("GM", *core.memories)), None)
    return None


def _findings(simulation: Simulation, kind: str | None, rows: Index) -> Iterator[Finding]:
    program, chip, flags = simulation.program, simulation.settings.chip, simulation.graph.flags
    is_work = program.table(lambda one: one.role == Role.WORK, np.bool_).take(program.signature.take(rows))
    # A set and its wait are one fault.
    told = np.isin(rows, flags.row[flags.is_wait & np.isin(flags.partner, rows)])
    # Ascend C's HardEvent names a few flags from a pipe to itself, although the chip's tables list none.
    to_itself = program.table(lambda one: one.role == Role.SET and one.unit == one.options.to_unit, np.bool_)
    to_itself = to_itself.take(program.signature.take(rows))
    for fault, own in (
        (_WRONG_CORE, rows[is_work]),
        (_WRONG_PIPES, rows[~is_work & ~told & ~to_itself]),
        (_WRONG_PIPES._replace(severity=WARNING), rows[to_itself]),
    ):

        def word(at: int, own: Index = own) -> Wording:
            signature = program.signatures[program.signature[own[at]]]
            lacked = _lacks(program, chip.cores[kind or next(iter(chip.cores))], signature)
            owner = f"a {kind} core" if kind else chip.name
            problem = f"{owner} has no {lacked}"
            if signature.role == Role.WORK:
                problem = f"{spelling.instruction_of(program, own[at])} cannot run here: {problem}"
            return Wording(problem, _cure(simulation, signature))

        yield from merged(program, fault, word, own)


def _cure(simulation: Simulation, signature: Signature) -> str:
    program, chip, channel = simulation.program, simulation.settings.chip, signature.options
    kind = _kind_that_runs(program, chip, signature)
    if kind and spelling.is_ascend_c(program):
        return f"run it on a {kind} core, under `if ASCEND_IS_{chip.cores[kind].prefix}`"
    if kind and simulation.arguments:
        return _CURES_IN_A_LAUNCH[kind]
    if kind:
        return f'run it on a {kind} core, under `with Core("{chip.cores[kind].prefix}0"):`'
    if signature.role == Role.WORK:
        return "pass the data through GM"
    if signature.unit == "SCALAR" and (not channel or channel.from_unit == channel.to_unit):
        return "leave it out, since the scalar unit runs in order"
    if channel.from_unit == channel.to_unit:
        return f"replace the flag and its wait with {spelling.barrier(program, channel.to_unit)}"
    return f"replace the flag and its wait with {spelling.barrier(program)}, or use a flag between cores"


def _kind_that_runs(program: Program, chip: ChipSpec, signature: Signature) -> str | None:
    return next((kind for kind, core in chip.cores.items() if not _lacks(program, core, signature)), None)


def _too_many_cores(simulation: Simulation, kinds: list[str | None]) -> Iterator[Finding]:
    """A core whose name gives no kind counts by the memories that it uses."""
    program, chip = simulation.program, simulation.settings.chip
    for kind, most in (("vector", chip.vector_cores), ("cube", chip.cube_cores)):
        if kinds.count(kind) + kinds.count(None) <= most:
            continue
        memories = chip.cores[kind].memories
        uses = np.array(
            [any(at and at.memory in memories for at in one.operands) for one in program.signatures]
        )
        firsts = [
            rows_at(rows, used.argmax(0, keepdims=True))
            for rows, own in zip(simulation.graph.core_rows, kinds, strict=True)
            if own in (kind, None) and (used := uses.take(program.signature[rows])).any()
        ]
        if len(firsts) > most:
            problem = f"the model runs {len(firsts)} {kind} cores at once, but {chip.name} has {most}"
            rows = np.concatenate(firsts[most:])
            wording = Wording(problem, f"share the work among at most {most}")
            yield finding(program, _TOO_MANY, wording, (int(rows[0]),), rows, 1)
