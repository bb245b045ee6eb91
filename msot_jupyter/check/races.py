"""Accesses to the same bytes, at least one of them a write, that nothing orders."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msot_jupyter.check.finding import (
    ERROR,
    WARNING,
    Fault,
    Finding,
    Wording,
    instruction_of,
    line_of,
    merged,
)
from msot_jupyter.check.order import Order
from msot_jupyter.hardware.core import PIPE_OF_UNIT
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import NO_ROWS, Index, Mask, first_of_run, run_starts, sorted_order
from msot_jupyter.ir.instructions import is_atomic
from msot_jupyter.ir.overlap import clusters, latest_overlap, next_overlap
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.trace import Ints

RAW, WAR, WAW = range(3)
_HAZARDS = (
    (Fault("racecheck", ERROR, "RAW"), "may read it before {} has written it"),
    (Fault("racecheck", ERROR, "WAR"), "may overwrite it before {} has read it"),
    (Fault("racecheck", ERROR, "WAW"), "may write it before {} does"),
)
_BATCH = 1 << 18  # pairs; where every core reads from every other, all of them would take gigabytes
_OVERWRITE = Fault("memcheck", WARNING, "cores overwrite each other")


class Conflicts(NamedTuple):
    """Pairs of rows, of which `later` should wait for `earlier`."""

    earlier: Index
    later: Index
    slot: Index  # of `later`
    hazard: Index

    def take(self, at: Index | Mask) -> "Conflicts":
        return Conflicts(*(column[at] for column in self))

    @property
    def reads(self) -> Index:
        """The rows that read in these."""
        return np.concatenate([self.later[self.hazard == RAW], self.earlier[self.hazard == WAR]])


def together(*parts: Conflicts) -> Conflicts:
    return Conflicts(*(np.concatenate(column) for column in zip([NO_ROWS] * 4, *parts, strict=True)))


def _conflicts(uses: Accesses, earlier: Index, later: Index) -> Conflicts:
    hazard = np.where(uses.is_write[later], np.where(uses.is_write[earlier], WAW, WAR), RAW)
    return Conflicts(uses.row[earlier], uses.row[later], uses.slot[later], hazard)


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
    conflicts = conflicts.take(~order.precedes(conflicts.earlier, conflicts.later))
    return conflicts.take(~order.precedes(conflicts.later, conflicts.earlier))


def races_in_gm(graph: Graph, order: Order, uses: Accesses) -> tuple[Conflicts, Conflicts]:
    """The races, and the writes over another core's unread data. `uses` is by tensor, then as they ran."""
    program = graph.program
    atomic = program.table(is_atomic, np.bool_).take(program.signature.take(uses.row)) & (uses.slot == OUT)
    if not atomic.any():
        return _races_among(graph, order, uses)
    # Atomic stores never race with each other. So each meets plain writes as a read, and reads as a write.
    with_writes, lost = _races_among(graph, order, uses.only(~(atomic & uses.is_write)))
    with_reads, _ = _races_among(graph, order, uses.only(atomic == uses.is_write), writes_commute=True)
    return together(with_writes, with_reads), lost


def _races_among(
    graph: Graph, order: Order, uses: Accesses, *, writes_commute: bool = False
) -> tuple[Conflicts, Conflicts]:
    uses = _shared(graph, uses)
    if len(uses):
        cluster = clusters(uses.regions, uses.buffer)
        uses = _shared(graph, replace(uses, buffer=cluster).take(sorted_order(cluster)))
    if not len(uses):
        return together(), together()
    row, is_write, core = uses.row, uses.is_write, graph.program.core.take(uses.row)
    suspects = []
    for earlier, later in _nearest_writes(uses, graph.lane.take(row), writes_commute):
        races = ~order.precedes(row.take(earlier), row.take(later))
        overwrites = is_write.take(earlier) & is_write.take(later) & (core.take(earlier) != core.take(later))
        kept = np.flatnonzero(races | overwrites)
        suspects.append([column.take(kept) for column in (earlier, later, races, overwrites)])
    earlier, later, races, overwrites = map(np.concatenate, zip(*suspects, strict=True))
    if overwrites.any():
        next_read = np.full(len(uses), len(uses))
        write, read = next_overlap(uses.regions, uses.first, is_write, ~is_write)
        next_read[write] = read
        overwrites &= races | (next_read[earlier] > later)
    lost = _as_meant(uses, order, core, earlier[overwrites], later[overwrites], races[overwrites])
    return _as_meant(uses, order, core, earlier[races], later[races], races[races]), lost


def _shared(graph: Graph, uses: Accesses) -> Accesses:
    """Those in buffers that are written, and that several lanes use."""
    lane = graph.lane.take(uses.row)
    return uses.only(
        uses.sharing_a_buffer(lane != lane.take(uses.first)) & uses.sharing_a_buffer(uses.is_write)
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


def _as_meant(uses: Accesses, order: Order, core: Ints, a: Index, b: Index, races: Mask) -> Conflicts:
    """Which of a racing pair happened to run first says nothing, so it is the one that was issued first.

    But a core that has been handed data by another, and races with more from it, is being overwritten.
    """
    row, is_write = uses.row, uses.is_write
    swap = races & (row[a] > row[b])
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    doubt = np.flatnonzero(~is_write[b] & (core[a] != core[b]))
    if len(doubt):
        writes = np.flatnonzero(is_write)
        writer = uses.first << 16 | core
        writers, at = np.unique(writer[writes], return_index=True)
        first_write = writes[at[writers.searchsorted(writer[a[doubt]])]]
        doubt = doubt[order.precedes(row[first_write], row[b[doubt]])]
        a[doubt], b[doubt] = b[doubt], a[doubt]
    return _conflicts(uses, a, b)


def race_findings(program: Program, races: Conflicts) -> Iterator[Finding]:
    for hazard in (RAW, WAR, WAW):
        yield from _findings(program, hazard, races.take(races.hazard == hazard))


def _findings(program: Program, hazard: int, races: Conflicts) -> Iterator[Finding]:
    fault, phrase = _HAZARDS[hazard]
    across = program.core.take(races.earlier) != program.core.take(races.later)

    def word(at: int) -> Wording:
        earlier, later, slot = (int(column[at]) for column in races[:3])
        source, target = (_pipe(program, row, with_core=across[at]) for row in (earlier, later))
        name, spec = program.name(later, slot), program.signatures[program.signature[later]].operands[slot]
        line = line_of(program, later, later)
        first = f"{line_of(program, earlier, later)}'s {instruction_of(program, earlier)} on {source}"
        race = f"{fault.kind} race on {name}{f' in {spec.memory}' if spec and name[0] == '`' else ''}"
        second = f"{line}'s {instruction_of(program, later)} on {target}"
        if (
            spec
            and spec.memory == "GM"
            and any(is_atomic(program.signatures[program.signature[row]]) for row in (earlier, later))
        ):
            cure = "put sync_all(), or a set_flag and its wait_flag, between them"
            return Wording(
                f"{race}: {second} and {first} are in no order, and only one is atomic", cure, name
            )
        problem = f"{race}: {second} {phrase.format(first)}"
        cure = f"add set_flag/wait_flag from {source} to {target} before {line}"
        if across[at] and hazard != RAW:
            other = ", or the other way if the read wants the new data"
            cure = f"give each core its own part, or {cure}" if hazard == WAW else cure + other
        return Wording(problem, cure, name)

    return merged(program, fault, word, races.later, races.earlier, races.slot * 2 + across)


def _pipe(program: Program, row: int, *, with_core: bool) -> str:
    """As a flag spells it."""
    pipe = PIPE_OF_UNIT[program.signatures[program.signature[row]].unit]
    core = program.cores[program.core[row]]
    return f"{core}_{pipe}" if with_core and core else pipe


def overwrite_findings(program: Program, lost: Conflicts) -> Iterator[Finding]:
    def word(at: int) -> Wording:
        earlier, later, slot = (int(column[at]) for column in lost[:3])
        first, second = (program.cores[program.core[row]] or "the unnamed core" for row in (earlier, later))
        name = program.name(later, slot)
        problem = (
            f"cores overwrite each other in {name}: {second} writes bytes that {first} writes "
            f"at {line_of(program, earlier, later)}, so one result is lost"
        )
        return Wording(problem, 'give each core its own part, or sum with atomic="add"', name)

    return merged(program, _OVERWRITE, word, lost.later, lost.earlier)
