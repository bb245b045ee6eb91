"""Tiles, live sets and counts of cores that the chip has no room for.

A tensor holds the buffers that it uses from its first access to its last. A live set is an error only
where the order of the instructions forces all of it to be held at once, so that no schedule fits.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msot_jupyter.check.finding import ERROR, Fault, Finding, Wording, finding, merged, size_text
from msot_jupyter.check.footprint import Screen, peak, reserved_bytes
from msot_jupyter.check.order import NONE, Order
from msot_jupyter.hardware.core import MEMORIES
from msot_jupyter.ir.buffers import buffer_counts, turns
from msot_jupyter.ir.columns import NO_ROWS, Index, rows_at, run_starts, sorted_order
from msot_jupyter.ir.operand import UNLIMITED, Operand
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.graph import Graph, Team
from msot_jupyter.simulate.simulation import Simulation

_TILE = Fault("memcheck", ERROR, "tile too large")
_LIVE_SET = Fault("memcheck", ERROR, "buffer overflow")
_CORES = Fault("memcheck", ERROR, "too many cores")
_MOST_NAMED = 6


def capacity_findings(simulation: Simulation) -> Iterator[Finding]:
    program, graph, capacity = simulation.program, simulation.graph, simulation.settings.chip.capacity
    yield from _too_many_cores(simulation)
    limits = {}
    for name, size in capacity.items():
        yield from (tiles := list(_large_tiles(simulation, name, size)))
        if not tiles:  # or else the live set would only say so again
            limits[MEMORIES.index(name)] = size
    screen = Screen(program)
    overflows: dict[int, list[tuple[_Overflow, Index]]] = {}
    for team, cores in _twin_cores(simulation):
        doubtful = screen.doubtful(graph.core_rows[cores[0]], limits)
        for overflow in _overflows(graph, team, cores[0], doubtful) if doubtful else ():
            own = graph.core_rows[cores[0]]
            at = overflow.row - own.start if isinstance(own, slice) else own.searchsorted(overflow.row)
            rows = np.concatenate([rows_at(graph.core_rows[core], np.array([at])) for core in cores])
            overflows.setdefault(overflow.memory, []).append((overflow, rows))
    for memory, alike in overflows.items():
        worst = max((overflow for overflow, _ in alike), key=lambda overflow: overflow.size)
        rows = np.concatenate([rows for _, rows in alike])
        yield finding(
            program, _LIVE_SET, _word_overflow(program, worst, limits[memory]), (worst.row,), rows, 1
        )


def _too_many_cores(simulation: Simulation) -> Iterator[Finding]:
    program, chip = simulation.program, simulation.settings.chip
    kinds = ("vector", chip.vector_cores, {"UB"}), ("cube", chip.cube_cores, set(MEMORIES) - {"GM", "UB"})
    for kind, most, memories in kinds:
        if len(program.cores) <= most:
            continue
        uses = np.array(
            [any(spec and spec.memory in memories for spec in one.operands) for one in program.signatures]
        )
        firsts = [
            rows_at(rows, used.argmax(0, keepdims=True))
            for rows in simulation.graph.core_rows
            if (used := uses.take(program.signature[rows])).any()
        ]
        if len(firsts) > most:
            problem = f"the model runs {len(firsts)} {kind} cores at once, but {chip.name} has {most}"
            rows = np.concatenate(firsts[most:])
            wording = Wording(problem, f"share the work among at most {most}")
            yield finding(program, _CORES, wording, (int(rows[0]),), rows, 1)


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
        problem = f"{name} takes {size_text(spec.storage.size)}, but {memory} holds {size_text(capacity)}"
        return Wording(problem, "use smaller tiles", name)

    return merged(program, _TILE, word, rows)


def _twin_cores(simulation: Simulation) -> list[tuple[Team, list[int]]]:
    """Cores that use their memories alike, with the first one's team. Plans tell that only under auto."""
    graph, core = simulation.graph, simulation.program.core
    twins: dict[object, tuple[Team, list[int]]] = {}
    for team in graph.teams:
        members = core[team.rows]
        members = members[:1] if isinstance(team.rows, slice) else members[run_starts(members)]
        for at, member in enumerate(members.tolist()):
            # Cores that differ only in the sizes of their tensors share a Plan too.
            signatures = simulation.program.signature[graph.core_rows[member]]
            key = (team.plan, at, signatures.tobytes()) if simulation.settings.sync == "auto" else member
            twins.setdefault(key, (team, []))[1].append(member)
    return list(twins.values())


class _Overflow(NamedTuple):
    memory: int
    size: int
    row: int  # at which all of it is held
    held: list[tuple[int, int, int, int]]  # for each tensor: a row and slot that name it, buffers and bytes


def _overflows(graph: Graph, team: Team, core: int, limits: dict[int, int]) -> Iterator[_Overflow]:
    accesses = graph.accesses(core)
    buffers, memory = buffer_counts(accesses), accesses.memory
    turn = turns(accesses, buffers)
    sizes = graph.table.column([reserved_bytes(operand) for operand in graph.table.operands])
    # Without `buffers=`, each sum in L0C is a tensor of its own.
    holder = accesses.first + np.where(buffers == UNLIMITED, turn, 0)
    for at, limit in limits.items():
        kept = np.flatnonzero((memory == at) & ~accesses.is_scalar)
        if len(graph.program.pins):
            kept = kept[sorted_order(holder.take(kept))]
        row = rows_at(graph.core_rows[core], accesses.row.take(kept))
        is_new = run_starts(holder.take(kept))
        starts = np.flatnonzero(is_new)
        count = np.minimum(np.maximum.reduceat(turn.take(kept), starts) + 1, buffers[kept[starts]])
        count[buffers[kept[starts]] == UNLIMITED] = 1
        each = np.maximum.reduceat(sizes.take(accesses.operand.take(kept)), starts)
        size = count * each
        spells = _forced_spells(graph, team, core, is_new.cumsum() - 1, row)
        (most, when), first, last = max(
            ((peak(first, last, size), first, last) for first, last in spells), key=lambda found: found[0][0]
        )
        if most > limit:
            live = np.flatnonzero((first <= when) & (when <= last))
            columns = row[starts], accesses.slot[kept[starts]], count, each
            yield _Overflow(at, most, when, list(zip(*(one[live].tolist() for one in columns), strict=True)))


def _forced_spells(
    graph: Graph, team: Team, core: int, holder: Index, row: Index
) -> list[tuple[Index, Index]]:
    """For each lane of the core: its first and its last row that runs while each tensor must be held."""
    lane = graph.lane.take(row)
    own = set(np.flatnonzero(np.bincount(graph.lane[graph.core_rows[core]])).tolist())
    bounds = {there: np.full((2, holder[-1] + 1), NONE) for there in own}
    for side, sign in enumerate((1, -1)):
        order = Order(graph, [team], backward=sign < 0)
        for here in np.flatnonzero(np.bincount(lane)).tolist():
            uses = np.flatnonzero(lane == here)[::sign]
            uses = uses[run_starts(holder.take(uses))]
            for there, first in order.followers(here, sign * row.take(uses)):
                if there in own:
                    np.minimum.at(bounds[there][side], holder.take(uses), first)
    return [(first, -last) for first, last in bounds.values()]


def _word_overflow(program: Program, overflow: _Overflow, limit: int) -> Wording:
    # Tensors that one line declares and one line first uses have one name.
    alike: Counter[tuple[object, ...]] = Counter()
    named: dict[tuple[object, ...], tuple[int, int, int]] = {}
    for row, slot, buffers, size in overflow.held:
        key = program.origin(program.allocation(row, slot)), program.site[row], slot, size
        alike[key] += buffers
        named.setdefault(key, (row, slot, size))
    parts = sorted(
        ((count, *named[key]) for key, count in alike.items()), key=lambda part: -part[0] * part[3]
    )
    names = [program.name(row, slot) for _, row, slot, _ in parts[:_MOST_NAMED]]
    listed = ", ".join(
        f"{name} {f'{count:,} × ' * (count > 1)}{size_text(size)}"
        for name, (count, _, _, size) in zip(names, parts, strict=False)
    )
    more = f" and {len(parts) - _MOST_NAMED} more" * (len(parts) > _MOST_NAMED)
    return Wording(
        f"{MEMORIES[overflow.memory]} holds {size_text(limit)}, but every schedule needs "
        f"{size_text(overflow.size)} at once: {listed}{more}",
        "use smaller tiles or fewer buffers, or reuse a tensor",
        ", ".join(name.strip("`") for name in names),
    )
