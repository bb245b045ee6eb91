"""Which declarations could take another buffer, within the chip's memory, and still compute the same."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from msot_jupyter.hardware.core import MEMORIES
from msot_jupyter.ir.accesses import GM, Accesses
from msot_jupyter.ir.buffers import refills
from msot_jupyter.ir.columns import Index, Mask, Rows, Twins, rows_at, run_starts, sorted_order
from msot_jupyter.ir.operand import UNLIMITED
from msot_jupyter.ir.overlap import latest_overlap
from msot_jupyter.ir.source_code import Location
from msot_jupyter.simulate.room import reserved_bytes
from msot_jupyter.simulate.simulation import Simulation

_MOST_NAMED = 16  # tensors of one declaration whose names are looked up


class Candidate(NamedTuple):
    """One call of Tensor in the source. An edit there changes every tensor that it makes."""

    number: int
    place: Location
    buffers: int  # as declared
    names: tuple[str, ...]


class _Tensors(NamedTuple):
    """The on-chip tensors of one core."""

    declaration: Index
    memory: Index
    size: Index  # bytes of one buffer
    buffers: Index
    first_row: Index
    last_row: Index


class Buffering:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, program = simulation, simulation.program
        self._declaration = program.code.declarations(np.arange(len(program.validity)))
        self._cores: list[_Tensors] = []
        self._found: dict[int, Candidate] = {}
        self._refused: set[int] = set()
        self._counts: defaultdict[int, set[int]] = defaultdict(set)
        twins: Twins[int] = Twins()
        for team in simulation.graph.teams:
            for core in np.unique(program.core[team.rows]).tolist():
                rows = simulation.graph.core_rows[core]
                alike = program.signature[rows], program.site[rows]
                if twins.get(core.__int__, *alike, tag=team.plan) == core:
                    self._examine(rows)

    @property
    def candidates(self) -> list[Candidate]:
        """Those whose tensors are refilled and pass between pipes, in the order of their declaration."""
        usable = [at for at in self._found if at not in self._refused and len(self._counts[at]) == 1]
        return [self._found[number] for number in usable]

    def buffers(self, chosen: Collection[Candidate]) -> Index:
        """`Settings.buffers` with one more for each of the chosen."""
        by_declaration = np.zeros(self._declaration.max() + 1, np.int64)
        by_declaration[[at.number for at in chosen]] = [at.buffers + 1 for at in chosen]
        return by_declaration.take(self._declaration)

    def fits(self, chosen: Collection[Candidate]) -> bool:
        """A tensor holds all its buffers from the first instruction that uses it to the last."""
        capacity = self._simulation.times.chip.capacity
        for core in self._cores:
            grows = np.isin(core.declaration, [at.number for at in chosen])
            for memory in np.unique(core.memory[grows]).tolist():
                here = core.memory == memory
                size = (core.size * (core.buffers + grows))[here]
                if _peak(core.first_row[here], core.last_row[here], size) > capacity[MEMORIES[memory]]:
                    return False
        return True

    def _examine(self, rows: Rows) -> None:
        program, operands = self._simulation.program, self._simulation.graph.table
        accesses = operands.accesses(rows)
        in_gm = operands.memory.take(accesses.operand) == GM
        self._refused.update(self._declaration[accesses.buffer[in_gm & run_starts(accesses.buffer)]].tolist())
        accesses = accesses.take(np.flatnonzero(~in_gm))
        if not len(accesses):
            return
        declared = operands.buffers.take(accesses.operand)
        turn = refills(accesses)
        heads = np.flatnonzero(run_starts(accesses.buffer))
        declaration, buffers = self._declaration[accesses.buffer[heads]], declared[heads]
        sizes = operands.column([reserved_bytes(operand) for operand in operands.operands])
        size = np.maximum.reduceat(sizes.take(accesses.operand), heads)
        memory, unit = operands.memory[accesses.operand[heads]], operands.unit.take(accesses.operand)
        rows_used = accesses.row[heads], np.maximum.reduceat(accesses.row, heads)
        held = np.where(buffers == UNLIMITED, 1, buffers)
        self._cores.append(_Tensors(declaration, memory.astype(np.int64), size, held, *rows_used))

        for count in np.unique(buffers).tolist():
            for number in np.unique(declaration[buffers == count]).tolist():
                self._counts[number].add(count)
        crosses_pipes = np.minimum.reduceat(unit, heads) != np.maximum.reduceat(unit, heads)
        may_gain = crosses_pipes & (np.maximum.reduceat(turn, heads) >= buffers)
        for number in dict.fromkeys(declaration[may_gain].tolist()):
            firsts = heads[declaration == number][:_MOST_NAMED]
            uses = zip(
                rows_at(rows, accesses.row[firsts]).tolist(), accesses.slot[firsts].tolist(), strict=True
            )
            allocation = int(accesses.buffer[firsts[0]])
            place, variables = program.origin(allocation), program.code.variables(allocation)
            names = tuple(f"`{name}`" for name in variables) or tuple(
                dict.fromkeys(program.name(*use) for use in uses)
            )
            self._found.setdefault(number, Candidate(number, place, int(declared[firsts[0]]), names))
        self._refused.update(
            self._declaration[self._changed_tensors(rows, accesses, turn, declared)].tolist()
        )

    def _changed_tensors(self, rows: Rows, accesses: Accesses, turn: Index, declared: Index) -> Index:
        """The tensors whose reads could give other data if they had another buffer."""
        filling = accesses.first + turn
        # A view that is kept for too long sees its buffer refilled, and would no longer.
        changed = [accesses.buffer[np.maximum.accumulate(filling) - filling >= declared]]
        fills = accesses.is_write & ~accesses.in_place
        order = sorted_order(filling)
        accesses, fills, moved = accesses.take(order), fills.take(order), turn.take(order) > 0
        starts = run_starts(filling.take(order))
        group = starts.cumsum() - 1
        first = np.flatnonzero(starts).take(group)
        reads = moved & ~accesses.is_write
        changed.append(accesses.buffer[reads & ~_is_covered(accesses, first, group, reads, fills)])

        asks = moved & ~fills & (declared.take(order) == 1)
        use, write = latest_overlap(accesses.regions, first, asks, fills)
        # An in-place write to a part that nothing has filled is judged against the filling's first write.
        filler = first.copy()
        filler[use] = write
        changed.extend(self._stale_handles(rows, accesses, np.flatnonzero(asks), filler[asks]))
        return np.concatenate(changed)

    def _stale_handles(self, rows: Rows, accesses: Accesses, use: Index, write: Index) -> Iterator[Index]:
        program = self._simulation.program
        row, write_row = rows_at(rows, accesses.row[use]), rows_at(rows, accesses.row[write])
        slot, is_view = (
            accesses.slot[use],
            accesses.table.column([at.is_view for at in accesses.table.operands]),
        )
        sites = program.site[row].astype(np.int64) * len(program.sources.sites) + program.site[write_row]
        case = (sites * 4 + slot) * 2 + is_view[accesses.operand[use]]
        for at in np.unique(case, return_index=True)[1].tolist():
            if program.code.may_predate(program, int(row[at]), int(slot[at]), int(write_row[at])):
                yield accesses.buffer[use[case == case[at]]]


def _is_covered(accesses: Accesses, first: Index, group: Index, reads: Mask, fills: Mask) -> Mask:
    """The reads that take only what was written since their tensor moved on. A filling is a `group`."""
    regions, shapes = accesses.regions, accesses.table.shapes
    read, write = latest_overlap(regions, first, reads, accesses.is_write)
    within = regions.take(write).contains(regions.take(read))
    covered = np.zeros(len(first), bool)
    covered[read[within]] = True
    read = read[~within]
    if len(read):
        # The writes of one filling never overlap. If their sizes add up to their extent, there is no hole.
        at = np.flatnonzero(fills)
        size = np.array([runs.number * runs.length for runs in shapes.runs])[accesses.shape[at]]
        total, high, last = np.zeros((3, group[-1] + 1), np.int64)
        low = np.full_like(total, np.iinfo(np.int64).max)
        np.add.at(total, group[at], size)
        np.minimum.at(low, group[at], regions.low[at])
        np.maximum.at(high, group[at], regions.high[at])
        np.maximum.at(last, group[at], at)
        own = group[read]
        is_solid = (total == high - low + 1)[own] & (last[own] < read)
        covered[read] = is_solid & (low[own] <= regions.low[read]) & (regions.high[read] <= high[own])
    return covered


def _peak(first: Index, last: Index, size: Index) -> int:
    """The most that is held at once."""
    change = np.zeros(int(last.max(initial=0)) + 2, np.int64)
    np.add.at(change, first, size)
    np.subtract.at(change, last + 1, size)
    return int(change.cumsum().max())
