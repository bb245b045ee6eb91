"""Tiles and live sets that the chip has no room for."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import ERROR, Fault, Finding, Wording, finding, merged, size_text
from msot_jupyter.ir.columns import NO_ROWS, Rows, rows_at
from msot_jupyter.ir.operand import Operand
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.room import Overflow, reserved_bytes
from msot_jupyter.simulate.simulation import Simulation

_TILE = Fault("memcheck", ERROR, "tile too large")
_LIVE_SET = Fault("memcheck", ERROR, "buffer overflow")
_MOST_NAMED = 6


def capacity_findings(simulation: Simulation) -> Iterator[Finding]:
    program, core_rows = simulation.program, simulation.graph.core_rows
    for memory, capacity in simulation.settings.chip.capacity.items():
        yield from (tiles := list(_large_tiles(simulation, memory, capacity)))
        overflows = [(core_rows[core], one) for core, one in simulation.overflows if one.memory == memory]
        if overflows and not tiles:  # or else the live set would only say so again
            rows = np.concatenate([rows_at(own, np.array([one.row])) for own, one in overflows])
            worst = int(np.argmax([one.size for _, one in overflows]))
            wording = _word_overflow(program, *overflows[worst], capacity)
            yield finding(program, _LIVE_SET, wording, (int(rows[worst]),), rows, 1)


def _large_tiles(simulation: Simulation, memory: str, capacity: int) -> Iterator[Finding]:
    """Where they are written; or where they are read, if they are there from the start."""
    program = simulation.program
    slots: dict[int, tuple[int, Operand]] = {}
    for at, signature in enumerate(program.signatures):
        for slot, spec in enumerate(signature.operands):
            if spec and spec.memory == memory and reserved_bytes(spec) > capacity:
                slots.setdefault(at, (slot, spec))
    chosen = [at for at, (slot, _) in slots.items() if slot == OUT] or list(slots)
    rows = np.flatnonzero(np.isin(program.signature, chosen)) if chosen else NO_ROWS

    def word(at: int) -> Wording:
        slot, spec = slots[int(program.signature[rows[at]])]
        name = program.name(int(rows[at]), slot)
        size = size_text(spec.storage.size)
        if spec.storage.size <= capacity:
            size = f"{size_text(reserved_bytes(spec))} in whole blocks"
        problem = f"{name} takes {size}, but {memory} holds {size_text(capacity)}"
        return Wording(problem, "use smaller tiles", name)

    return merged(program, _TILE, word, rows)


def _word_overflow(program: Program, rows: Rows, overflow: Overflow, limit: int) -> Wording:
    # Tensors that one line declares and one line first uses have one name.
    alike: Counter[tuple[object, ...]] = Counter()
    named: dict[tuple[object, ...], tuple[int, int, int]] = {}
    first_uses = rows_at(rows, np.array([one.row for one in overflow.held])).tolist()
    for row, (_, slot, buffers, size, _) in zip(first_uses, overflow.held, strict=True):
        key = program.origin(program.allocation(row, slot)), program.site[row], slot, size
        alike[key] += buffers
        named.setdefault(key, (row, slot, size))
    parts = sorted(
        ((count, *named[key]) for key, count in alike.items()), key=lambda part: -part[0] * part[3]
    )
    names = [_declared_name(program, row, slot) for _, row, slot, _ in parts[:_MOST_NAMED]]
    listed = ", ".join(
        f"{name} {f'{count:,} × ' * (count > 1)}{size_text(size)}"
        for name, (count, _, _, size) in zip(names, parts, strict=False)
    )
    more = f" and {len(parts) - _MOST_NAMED} more" * (len(parts) > _MOST_NAMED)
    problem = f"{overflow.memory} holds {size_text(limit)}, but the core needs "
    problem += f"{size_text(overflow.size)} at once: {listed}{more}"
    if sum(one.is_queue for one in overflow.held) > 1:
        problem += ". A tensor with buffers= keeps its space for the whole kernel"
    tensors = ", ".join(name.strip("`") for name in names)
    return Wording(problem, "use smaller tiles or fewer buffers, or reuse a tensor", tensors)


def _declared_name(program: Program, row: int, slot: int) -> str:
    """The cure is at a queue's declaration, and the line that uses it may call it something else."""
    operand = program.signatures[program.signature[row]].operands[slot]
    names = program.code.variables(program.allocation(row, slot))
    return (
        f"`{names[0]}`"
        if operand and operand.storage.is_queue and len(names) == 1
        else program.name(row, slot)
    )
