"""What waits for what in a Program, ready to be scheduled with any costs."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.core import UNITS
from msot_jupyter.ir.accesses import Accesses, AccessTable
from msot_jupyter.ir.buffers import pins_within
from msot_jupyter.ir.columns import NO_ROWS, Index, Rows, Twins, rows_at, sorted_order
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import READ_UNTIMED
from msot_jupyter.simulate.flags import match_flags
from msot_jupyter.simulate.handovers import awaited_writes, signalled_loads
from msot_jupyter.simulate.hazards import Hazards
from msot_jupyter.simulate.patterns import Pattern, likenesses
from msot_jupyter.simulate.schedule import Plan
from msot_jupyter.simulate.settings import Settings

_ALL = UNITS.index("ALL")
_PATTERNS_TRIED = 3  # so that cores that all differ stay linear


class Team(NamedTuple):
    """Cores that wait for one another, and for no others. Teams that do the same share one Plan."""

    rows: Rows  # the Plan's items: each core's rows in turn
    plan: Plan


class Graph:
    def __init__(self, program: Program, settings: Settings) -> None:
        self.program, self._settings = program, settings
        self.table = AccessTable(program, settings.buffers)
        # Index into UNITS.
        self.unit: NDArray[np.int8] = self.table.unit_of_signature.take(program.signature)
        self.core_rows = _rows_by_core(program)
        self.flags = match_flags(program)

        hazards = self._hazards()
        unmet = [
            (rows_at(rows, found.unmet_row), found.unmet_slot)
            for rows, found in zip(self.core_rows, hazards, strict=True)
            if len(found.unmet_row)
        ]
        self.handovers = awaited_writes(self.table, *np.hstack([(NO_ROWS, NO_ROWS), *unmet]))
        self.signals = signalled_loads(self.table)

        # A wait that nothing releases waits for itself.
        wait, partner = self.flags.row[self.flags.is_wait], self.flags.partner[self.flags.is_wait]
        before = np.concatenate(
            [np.where(partner < 0, wait, partner), self.handovers.write_row, self.signals[0]]
        )
        after = np.concatenate([wait, self.handovers.read_row, self.signals[1]])
        self.teams = self._teams(hazards, before, after)

    def starts(self, cost: Index) -> Index:
        """When each row starts, given the cycles of each; schedule.NEVER where a deadlock holds it up."""
        start = np.empty(len(cost), np.int64)
        twins: Twins[Index] = Twins()
        for rows, plan in self.teams:
            own = cost[rows]
            start[rows] = twins.get(partial(plan.starts, own), own, tag=plan)
        return start

    @cached_property
    def lane(self) -> Index:
        return self.program.core.astype(np.int64) * len(UNITS) + self.unit

    @property
    def waits(self) -> tuple[Index, Index]:
        """Rows `before` and `after`, in a feasible order. With each lane's order they imply all others."""
        pairs = [
            (NO_ROWS, NO_ROWS),
            *[[rows_at(rows, side) for side in plan.waits] for rows, plan in self.teams],
        ]
        return np.concatenate([pair[0] for pair in pairs]), np.concatenate([pair[1] for pair in pairs])

    @cached_property
    def stuck(self) -> dict[int, int]:
        """In a deadlock, the row at which each pipe stops, and the row that it waits for."""
        stuck = [rows_at(rows, plan.stuck).tolist() for rows, plan in self.teams if len(plan.stuck)]
        return {row: needed for pairs in stuck for row, needed in pairs}

    def accesses(self, core: int) -> Accesses:
        return self.table.accesses(self.core_rows[core])

    def _hazards(self) -> list[Hazards]:
        """Those of each core."""
        program = self.program
        said = program.validity if program.validity.max(initial=-1) >= 0 else None
        by_tensor = [column for column in (said, self._settings.buffers) if column is not None]
        wanted = self.table.can_order & (self.table.use != READ_UNTIMED)
        likeness = likenesses(self.table, wanted)
        streams: Twins[list[Pattern]] = Twins()
        hazards = []
        for rows in self.core_rows:
            alike = streams.get(list, likeness.take(program.signature[rows]))
            pins = pins_within(program.pins, rows)
            pattern = next((one for one in alike[-_PATTERNS_TRIED:] if one.fits(rows, pins)), None)
            if pattern is None:
                alike.append(pattern := Pattern(self.table.accesses(rows, wanted), pins, by_tensor))
            hazards.append(pattern.hazards)
        return hazards

    def _teams(self, hazards: list[Hazards], before: Index, after: Index) -> list[Team]:
        core = self.program.core
        leader = _leaders(len(hazards), core[before], core[after])
        order = sorted_order(leader[core[after]])
        before, after = before[order], after[order]
        bounds = leader[core[after]].searchsorted(np.arange(len(hazards) + 1)).tolist()
        members_of: dict[int, list[int]] = {}
        for member, first in enumerate(leader.tolist()):
            members_of.setdefault(first, []).append(member)
        item = np.empty(len(core) if len(after) else 0, np.int64)
        twins: Twins[Plan] = Twins()
        teams = []
        for first, members in members_of.items():
            rows = [self.core_rows[member] for member in members]
            units = [self.unit[own] for own in rows]
            team = rows[0] if len(rows) == 1 else np.r_[tuple(rows)]
            explicit, pairs = slice(bounds[first], bounds[first + 1]), (NO_ROWS, NO_ROWS)
            if explicit.stop > explicit.start:
                item[team] = np.arange(sum(map(len, units)))
                pairs = item[before[explicit]], item[after[explicit]]
            data = [hazards[member] for member in members] if self._settings.sync == "auto" else []
            plan = twins.get(partial(_plan, units, data, *pairs), *units, *pairs, tag=tuple(map(id, data)))
            teams.append(Team(team, plan))
        return teams


def _rows_by_core(program: Program) -> list[Rows]:
    core = program.core
    order = None if (core[1:] >= core[:-1]).all() else np.argsort(core, kind="stable")
    stops = (core if order is None else core[order]).searchsorted(
        np.arange(len(program.cores) + 1, dtype=core.dtype)
    )
    spans = [slice(start, stop) for start, stop in zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True)]
    return [span if order is None else order[span] for span in spans]


def _leaders(cores: int, one: NDArray[Any], other: NDArray[Any]) -> Index:
    """For each core, the lowest that it is linked to, through any others."""
    leader = np.arange(cores)
    for link in np.flatnonzero(np.bincount(one.astype(np.int64) * cores + other)).tolist():
        low, high = sorted(leader[list(divmod(link, cores))])
        leader[leader == high] = low
    return leader


def _plan(units: list[NDArray[np.int8]], data: list[Hazards], before: Index, after: Index) -> Plan:
    befores, afters, offset = [before], [after], 0
    for at, unit in enumerate(units):
        for earlier, later in [
            *[(found.before, found.after) for found in data[at : at + 1]],
            *_barriers(unit),
        ]:
            befores.append(earlier + offset if offset else earlier)
            afters.append(later + offset if offset else later)
        offset += len(unit)
    member = np.arange(len(units), dtype=np.min_scalar_type(len(units) * len(UNITS))).repeat(
        [len(unit) for unit in units]
    )
    lane = member * len(UNITS) + np.concatenate(units).view(np.uint8)
    return Plan(lane, member, np.concatenate(befores), np.concatenate(afters))


def _barriers(unit: NDArray[np.int8]) -> list[tuple[Index, Index]]:
    """A barrier on ALL waits for the instruction before it on each pipe, and holds up the one after it."""
    barriers = np.flatnonzero(unit == _ALL)
    pairs = []
    for pipe in set(np.flatnonzero(np.bincount(unit)).tolist()) - {_ALL} if len(barriers) else ():
        own = np.flatnonzero(unit == pipe)
        at = own.searchsorted(barriers)
        pairs += [(own[at[at > 0] - 1], barriers[at > 0]), (barriers[at < len(own)], own[at[at < len(own)]])]
    return pairs
