"""Accesses to the same bytes, at least one of them a write, that nothing orders."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.check.blocks import waves
from msot_jupyter.check.order import Order
from msot_jupyter.hardware.core import UNITS
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import (
    NO_ROWS,
    ROW_BITS,
    ROW_MASK,
    Index,
    Mask,
    first_of_run,
    rank_in_group,
    run_starts,
    sorted_order,
)
from msot_jupyter.ir.instructions import is_atomic
from msot_jupyter.ir.overlap import clusters, latest_overlap, next_overlap
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.simulation import Simulation
from msot_jupyter.trace import Role

RAW, WAR, WAW = range(3)
_BATCH = 1 << 18  # pairs; where every core reads from every other, all of them would take gigabytes
_SCALAR, _ALL = UNITS.index("SCALAR"), UNITS.index("ALL")


class Conflicts(NamedTuple):
    """Pairs of rows, of which `later` should wait for `earlier`."""

    earlier: Index
    later: Index
    slot: Index  # of `later`
    hazard: Index
    # Indices into UNITS: what makes each access. The scalar unit reads a tensor that is used as a scalar.
    source: Index
    target: Index
    in_turn: Index  # 1 where they are ordered only because their blocks share cores

    def take(self, at: Index | Mask) -> "Conflicts":
        return self if at.dtype == bool and at.all() else Conflicts(*(column[at] for column in self))

    @property
    def reads(self) -> Index:
        """The rows that read in these."""
        return np.concatenate([self.later[self.hazard == RAW], self.earlier[self.hazard == WAR]])


def together(*parts: Conflicts) -> Conflicts:
    return Conflicts(
        *(np.concatenate(column) for column in zip([NO_ROWS] * len(Conflicts._fields), *parts, strict=True))
    )


def _conflicts(uses: Accesses, earlier: Index, later: Index, in_turn: Mask | bool = False) -> Conflicts:
    hazard = np.where(uses.is_write[later], np.where(uses.is_write[earlier], WAW, WAR), RAW)
    source, target = uses.unit.take([earlier, later]).astype(np.int64)
    rows = uses.row[earlier], uses.row[later]
    return Conflicts(*rows, uses.slot[later], hazard, source, target, np.zeros_like(hazard) + in_turn)


def conflicts_between_pipes(uses: Accesses) -> Conflicts:
    """For one core. A pipe runs in order, so only its latest conflicting access needs to be asked about."""
    unit, is_write = uses.unit, uses.is_write
    parts = []
    for pipe in np.flatnonzero(np.bincount(unit)):
        here = unit == pipe
        for asks, candidates in ((~is_write, is_write & here), (is_write, here)):
            later, earlier = latest_overlap(uses.regions, uses.first, asks & ~here, candidates)
            parts.append(_conflicts(uses, earlier, later))
    return together(*parts)


def unordered(order: Order, conflicts: Conflicts) -> Conflicts:
    """For conflicts within cores, each in the order of issue."""
    graph = order.graph
    is_scalar = graph.unit == _SCALAR
    # The scalar unit has read its operand before it issues anything more.
    conflicts = conflicts.take((conflicts.source != _SCALAR) | is_scalar.take(conflicts.earlier))
    earlier, later = conflicts.earlier, conflicts.later
    is_ordered = order.precedes(earlier, later)
    is_ordered[~is_ordered] = order.precedes(later[~is_ordered], earlier[~is_ordered])
    # And it reads it while it issues the instruction, so only what has held the scalar unit up counts.
    at_issue = np.flatnonzero((conflicts.target == _SCALAR) & ~is_scalar.take(later))
    if len(at_issue):
        held = _latest_before(graph.program.core, is_scalar | (graph.unit == _ALL), later.take(at_issue))
        is_ordered[at_issue] = (held >= 0) & order.precedes(earlier.take(at_issue), np.maximum(held, 0))
    return conflicts.take(~is_ordered)


def left_by_compiler(simulation: Simulation, races: Conflicts) -> Conflicts:
    """Huawei's compiler orders the scalar unit against the other pipes of a vector core, in GM too."""
    program, chip = simulation.program, simulation.settings.chip
    core = program.core.take(races.later)
    is_ordered = np.array([chip.kind_of(name) != "cube" for name in program.cores]).take(core)
    is_ordered &= (program.core.take(races.earlier) == core) & (races.in_turn == 0)
    return races.take(~is_ordered | ((races.source != _SCALAR) & (races.target != _SCALAR)))


def _latest_before(group: NDArray[Any], chosen: Mask, rows: Index) -> Index:
    """For each of `rows`, the latest chosen row before it in its group, or -1."""
    keys = np.flatnonzero(chosen)
    keys = np.sort(np.append(group.take(keys).astype(np.int64) << ROW_BITS | keys, -1))
    own = group.take(rows).astype(np.int64)
    found = keys.take(keys.searchsorted(own << ROW_BITS | rows) - 1)
    return np.where(found >> ROW_BITS == own, found & ROW_MASK, -1)


def copies_over_copies(uses: Accesses) -> Conflicts:
    """For one core: each copy that writes over the destination of an earlier one on its own pipe."""
    program = uses.table.program
    signature = program.signature.take(uses.row)
    is_copy = (
        program.table(lambda one: one.path not in (None, "UB_TO_UB"), np.bool_).take(signature)
        & uses.is_write
    )
    is_plain = is_copy & ~program.table(is_atomic, np.bool_).take(signature)
    parts = []
    for pipe in np.flatnonzero(np.bincount(uses.unit[is_copy])):
        here = uses.unit == pipe
        for asks, candidates in ((is_plain, is_copy), (is_copy & ~is_plain, is_plain)):
            later, earlier = latest_overlap(uses.regions, uses.first, asks & here, candidates & here)
            parts.append(_conflicts(uses, earlier, later))
    return together(*parts)


def without_barrier(order: Order, copies: Conflicts) -> Conflicts:
    """A pipe starts a copy before the last has ended, unless a barrier or a round trip of flags holds it."""
    if not len(copies.later):
        return copies
    program = order.graph.program
    is_barrier = program.table(lambda one: one.role == Role.BARRIER, np.bool_).take(program.signature)
    copies = copies.take(_latest_before(order.graph.lane, is_barrier, copies.later) < copies.earlier)
    return copies.take(~order.returns_between(copies.earlier, copies.later))


def races_in_gm(order: Order, uses: Accesses) -> tuple[Conflicts, Conflicts]:
    """The races, and the writes over another core's unread data. `uses` is by tensor, then as they ran."""
    program, wave = order.graph.program, waves(order.graph)
    atomic = program.table(is_atomic, np.bool_).take(program.signature.take(uses.row)) & (uses.slot == OUT)
    if not atomic.any():
        return _races_among(order, wave, uses)
    # Atomics commute, so check them twice: as reads against writes, then as writes against reads.
    with_writes, lost = _races_among(order, wave, uses.only(~(atomic & uses.is_write)))
    with_reads, _ = _races_among(order, wave, uses.only(atomic == uses.is_write), writes_commute=True)
    return together(with_writes, with_reads), lost


def _races_among(
    order: Order, wave: Index | None, uses: Accesses, *, writes_commute: bool = False
) -> tuple[Conflicts, Conflicts]:
    graph = order.graph
    actor = graph.lane if wave is None else wave << ROW_BITS | graph.lane
    uses = _shared(actor, uses)
    if len(uses):
        cluster = clusters(uses.regions, uses.buffer)
        uses = _shared(actor, replace(uses, buffer=cluster).take(sorted_order(cluster)))
    if not len(uses):
        return together(), together()
    row, is_write, core = uses.row, uses.is_write, graph.program.core.take(uses.row)
    suspects = []
    for earlier, later in _nearest_writes(uses, graph.lane.take(row), writes_commute):
        ordered = order.precedes(row.take(earlier), row.take(later))
        in_turn = ordered & (wave is not None and wave[row[earlier]] != wave[row[later]])
        overwrites = is_write.take(earlier) & is_write.take(later) & (core.take(earlier) != core.take(later))
        kept = np.flatnonzero(~ordered | in_turn | overwrites)
        suspects.append([column.take(kept) for column in (earlier, later, ~ordered | in_turn, in_turn)])
    earlier, later, races, in_turn = map(np.concatenate, zip(*suspects, strict=True))
    overwrites = ~races
    if overwrites.any():
        next_read = np.full(len(uses), len(uses))
        write, read = next_overlap(uses.regions, uses.first, is_write, ~is_write)
        next_read[write] = read
        overwrites &= next_read[earlier] > later
    meant = _as_meant(uses, order, wave, earlier[races], later[races])
    return _conflicts(uses, *meant, in_turn[races]), _conflicts(uses, earlier[overwrites], later[overwrites])


def _shared(actor: Index, uses: Accesses) -> Accesses:
    """Those in buffers that are written, and that several pipes or blocks use. `actor` tells rows apart."""
    actor = actor.take(uses.row)
    return uses.only(
        uses.sharing_a_buffer(actor != actor.take(uses.first)) & uses.sharing_a_buffer(uses.is_write)
    )


def _nearest_writes(uses: Accesses, lane: Index, writes_commute: bool) -> Iterator[tuple[Index, Index]]:
    """In batches: each access with the write before it on each lane, and each read with the one after."""
    regions, is_write, first = uses.regions, uses.is_write, uses.first
    writes = np.flatnonzero(is_write)
    writers, writer = np.unique(first[writes] << 16 | lane[writes], return_inverse=True)
    turn = np.full(len(uses), -1)
    turn[writes] = (np.arange(len(writers)) - first_of_run(run_starts(writers >> 16))).take(writer)
    # Where all touch the same bytes, writes that do not race form one chain, as if they were on one lane.
    differs = (regions.low != regions.low[first]) | (uses.shape != uses.shape[first])
    if not writes_commute:
        turn[is_write & ~uses.sharing_a_buffer(differs)] = 0

    ends = np.unique([regions.low, regions.high], return_inverse=True)[1].reshape(2, -1)
    ends += first * ends.size
    by_high = ends[1].argsort(kind="stable")
    low, high = ends[:, by_high]
    asks = ~is_write if writes_commute else np.ones(len(uses), bool)
    earlier: list[Index] = []
    later: list[Index] = []
    for at in range(turns := turn.max() + 1):
        own_low, own_high = ends[:, turn == at]
        by_low = own_low.argsort()
        reach = np.append(-1, np.maximum.accumulate(own_high[by_low]))
        near = np.sort(by_high[reach.take(own_low[by_low].searchsorted(high, "right")) >= low])
        search = regions.take(near), first_of_run(run_starts(first.take(near)))
        access, write = latest_overlap(*search, asks[near], turn[near] == at)
        read, next_write = next_overlap(*search, ~is_write[near], turn[near] == at)
        earlier += near[write], near[read]
        later += near[access], near[next_write]
        if sum(map(len, later)) > _BATCH or at == turns - 1:
            yield np.concatenate(earlier), np.concatenate(later)
            earlier, later = [], []


def _as_meant(uses: Accesses, order: Order, wave: Index | None, a: Index, b: Index) -> tuple[Index, Index]:
    """Each racing pair in the order that its author meant, since which happened to run first says nothing.

    Where one core runs both lines, as the blocks of a kernel do, that is their order in its code.
    Otherwise it is the order of issue. But a core that has been handed data by another, and races with
    more from it, is being overwritten.
    """
    program, row, is_write = order.graph.program, uses.row, uses.is_write
    block = program.core.astype(np.int64) if wave is None else wave << 16 | program.core
    own = block.take(row)
    a, b = np.where(row[a] > row[b], [b, a], [a, b])
    across = np.flatnonzero(own[a] != own[b])
    if not len(across):
        return a, b
    rows_a, rows_b = row[a[across]], row[b[across]]
    twin_a, twin_b = _twins(program, block, np.array([rows_a, rows_b]), own[[b[across], a[across]]])
    swap = np.where(twin_a >= 0, twin_a > rows_b, (twin_b >= 0) & (twin_b < rows_a))
    doubt = np.flatnonzero((twin_a < 0) & (twin_b < 0) & ~is_write[b[across]])
    if len(doubt):
        writes = np.flatnonzero(is_write)
        writer = uses.first << 32 | own
        writers, at = np.unique(writer[writes], return_index=True)
        first_write = writes[at[writers.searchsorted(writer[a[across[doubt]]])]]
        swap[doubt] = order.precedes(row[first_write], rows_b[doubt])
    swapped = across[swap]
    a[swapped], b[swapped] = b[swapped], a[swapped]
    return a, b


def _twins(program: Program, block: Index, rows: Index, others: Index) -> Index:
    """For each row, the same pass of the same instruction in another block, or its last pass there, or -1."""
    passes = np.flatnonzero(np.isin(program.site, np.unique(program.site.take(rows))))
    group = program.site.take(passes).astype(np.int64) << 32 | block.take(passes)
    number = rank_in_group(group).take(passes.searchsorted(rows))
    order = np.argsort(group, kind="stable")
    wanted = program.site.take(rows).astype(np.int64) << 32 | others
    low, high = (group.take(order).searchsorted(wanted, side) for side in ("left", "right"))
    return np.where(low < high, passes.take(order).take(np.minimum(low + number, high - 1)), -1)
