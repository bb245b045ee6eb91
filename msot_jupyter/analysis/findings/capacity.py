"""Tiles, live sets and counts of cores that the chip has no room for.

A tensor holds the buffers that it uses from its first access to its last. A live set is an error only
where the order of the instructions forces all of it to be held at once, so that no schedule fits.
"""

from collections import Counter
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from msot_jupyter.analysis.findings.finding import ERROR, Fault, Finding, Wording, finding, merged, size_text
from msot_jupyter.analysis.findings.order import NONE, Order
from msot_jupyter.hardware.core import MEMORIES, UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import byte_count
from msot_jupyter.model.limits import OFFSET_BITS
from msot_jupyter.model.program import Program
from msot_jupyter.model.signature import OUT, READ_UNTIMED
from msot_jupyter.model.spec import UNLIMITED, Spec, Validity
from msot_jupyter.simulate.columns import Index, run_starts, sorted_order
from msot_jupyter.simulate.graph import Graph, Team, rows_at
from msot_jupyter.simulate.simulation import Simulation

_TILE = Fault("memcheck", ERROR, "tile too large")
_LIVE_SET = Fault("memcheck", ERROR, "buffer overflow")
_CORES = Fault("memcheck", ERROR, "too many cores")
_MOST_NAMED = 6


def tensor_bytes(spec: Spec) -> int:
    """The size of the tensor that an operand is, or is a view of."""
    spec = (spec.window and spec.window.covers) or spec
    declared = spec.declared
    if declared.shape is not None and declared.dtype is not None:
        return byte_count(prod(declared.shape), declared.dtype)
    return byte_count(prod((spec.window and spec.window.frame) or spec.shape), str(spec.dtype))


def _reserved_bytes(spec: Spec) -> int:
    return 0 if spec.memory == "GM" else -(-tensor_bytes(spec) // UB_BLOCK_BYTES) * UB_BLOCK_BYTES


def capacity_findings(simulation: Simulation) -> Iterator[Finding]:
    program, graph, capacity = simulation.program, simulation.graph, simulation.settings.chip.capacity
    yield from _too_many_cores(simulation)
    tiles = list(_large_tiles(simulation))
    yield from (found for _, found in tiles)
    # Where one tile is too large, the live set would only say so again.
    limits = {MEMORIES.index(memory): size for memory, size in capacity.items() if memory not in dict(tiles)}
    bound = _Bound(program)
    overflows: dict[int, list[tuple[_Overflow, Index]]] = {}
    for team, cores in _twin_cores(simulation):
        held = bound.of(graph.core_rows[cores[0]])
        doubtful = {memory: size for memory, size in limits.items() if held[memory] > size}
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
            rows_at(rows, used.argmax(keepdims=True))
            for rows in simulation.graph.core_rows
            if (used := uses.take(program.signature[rows])).any()
        ]
        if len(firsts) > most:
            problem = f"the model runs {len(firsts)} {kind} cores at once, but {chip.name} has {most}"
            rows = np.concatenate(firsts[most:])
            wording = Wording(problem, f"share the work among at most {most}")
            yield finding(program, _CORES, wording, (int(rows[0]),), rows, 1)


def _large_tiles(simulation: Simulation) -> Iterator[tuple[str, Finding]]:
    """Each on the first line that uses its declaration."""
    program, chip = simulation.program, simulation.settings.chip
    large: dict[tuple[object, ...], tuple[Spec, int, int]] = {}
    for at, signature in enumerate(program.signatures):
        for slot, spec in enumerate(signature.operands):
            if spec and _reserved_bytes(spec) > chip.capacity.get(spec.memory, 0):
                large.setdefault((spec.memory, tensor_bytes(spec)), (spec, at, slot))
    largest = {spec.memory: (spec, at, slot) for spec, at, slot in sorted(large.values(), key=_tile_size)}
    for memory, (spec, at, slot) in largest.items():
        rows = np.flatnonzero(program.signature == at)

        def word(item: int, spec: Spec = spec, rows: Index = rows, slot: int = slot) -> Wording:
            name, room = program.name(int(rows[item]), slot), size_text(chip.capacity[spec.memory])
            problem = f"{name} takes {size_text(tensor_bytes(spec))}, but {spec.memory} holds {room}"
            return Wording(problem, "use smaller tiles", name)

        yield from ((memory, found) for found in merged(program, _TILE, word, rows))


def _tile_size(tile: tuple[Spec, int, int]) -> int:
    return tensor_bytes(tile[0])


def _twin_cores(simulation: Simulation) -> list[tuple[Team, list[int]]]:
    """Cores that use their memories alike, with the first one's team. Plans tell that only under auto."""
    graph, core = simulation.graph, simulation.program.core
    twins: dict[object, tuple[Team, list[int]]] = {}
    for team in graph.teams:
        members = core[team.rows]
        members = members[:1] if isinstance(team.rows, slice) else members[run_starts(members)]
        for at, member in enumerate(members.tolist()):
            key = (team.plan, at) if simulation.settings.sync == "auto" else member
            twins.setdefault(key, (team, []))[1].append(member)
    return list(twins.values())


class _Bound:
    """The bytes of each memory if every tensor of a core were held at once. It settles most models."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._most = np.zeros(len(program.validity), np.int64)
        said_valid = bool((program.validity == Validity.VALID).any())

        def claim(spec: Spec | None, slot: int, use: int) -> int:
            """Bytes and memory in one number. What is read has been written, unless it is there already."""
            if not spec or use in (0, READ_UNTIMED) or spec.memory == "GM":
                return 0
            if slot != OUT and not said_valid and spec.declared.validity != Validity.VALID:
                return 0
            buffers = spec.declared.buffers
            buffers = 1 if buffers == UNLIMITED and not len(program.pins) else buffers
            return min(_reserved_bytes(spec) * buffers, 1 << 40) << 3 | MEMORIES.index(spec.memory)

        self._claims = [
            np.array(
                [claim(one.operands[slot], slot, one.uses[slot]) for one in program.signatures], np.int64
            )
            for slot in range(4)
        ]

    def of(self, rows: slice | Index) -> Index:
        program, most = self._program, self._most
        tensors = []
        for slot, claims in enumerate(self._claims):
            if claims.any():
                claim = claims.take(program.signature[rows])
                tensor = (program.address[slot, rows] >> OFFSET_BITS) * (claim > 0)
                np.maximum.at(most, tensor, claim)
                tensors.append(tensor)
        if sum(map(len, tensors)) < len(most):
            used = np.unique(np.concatenate([[0], *tensors]))
        else:
            used = np.flatnonzero(most)
        held = np.bincount(most[used] & 7, most[used] >> 3, len(MEMORIES))
        most[used] = 0
        return held.astype(np.int64)


class _Overflow(NamedTuple):
    memory: int
    size: int
    row: int  # at which all of it is held
    held: list[tuple[int, int, int, int]]  # for each tensor: a row and slot that name it, buffers and bytes


def _overflows(graph: Graph, team: Team, core: int, limits: dict[int, int]) -> Iterator[_Overflow]:
    accesses, buffers, turn = graph.accesses(core)
    operands = graph.operands
    memory = operands.memory.take(accesses.operand)
    sizes = np.array([_reserved_bytes(spec) for spec in operands.shapes.specs])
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
        each = np.maximum.reduceat(sizes.take(accesses.shape.take(kept)), starts)
        size = count * each
        if _peak(row[starts], np.maximum.reduceat(row, starts), size)[0] <= limit:
            continue  # it fits in the order in which it was issued
        spells = _forced_spells(graph, team, core, is_new.cumsum() - 1, row)
        (peak, when), first, last = max(
            ((_peak(first, last, size), first, last) for first, last in spells), key=lambda found: found[0][0]
        )
        if peak > limit:
            live = np.flatnonzero((first <= when) & (when <= last))
            columns = row[starts], accesses.slot[kept[starts]], count, each
            yield _Overflow(at, peak, when, list(zip(*(one[live].tolist() for one in columns), strict=True)))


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


def _peak(first: Index, last: Index, size: Index) -> tuple[int, int]:
    """The most that is held at once, and the first row at which it is."""
    held = first <= last
    if not held.any():
        return 0, 0
    first, last, size = first[held], last[held], size[held]
    low = int(first.min())
    change = np.zeros(int(last.max()) - low + 2, np.int64)
    np.add.at(change, first - low, size)
    np.subtract.at(change, last - low + 1, size)
    level = change.cumsum()
    return int(level.max()), low + int(level.argmax())


def _word_overflow(program: Program, overflow: _Overflow, limit: int) -> Wording:
    # Tensors that one line declares and one line first uses have one name.
    alike: Counter[tuple[object, ...]] = Counter()
    named = {}
    for row, slot, buffers, size in overflow.held:
        key = program.origin(program.tensor(row, slot)), program.site[row], slot, size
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
