"""A Program as it would be if each core shared its work with idle ones."""

from dataclasses import replace

import numpy as np

from msot_jupyter.analysis.suggestions.program_edits import with_rows
from msot_jupyter.ir.accesses import GM
from msot_jupyter.ir.buffers import refills
from msot_jupyter.ir.columns import Mask, rows_at
from msot_jupyter.ir.overlap import latest_overlap
from msot_jupyter.ir.program import Program
from msot_jupyter.simulate.simulation import Simulation


class Sharing:
    """Cuts each core's rows where nothing on the chip is live, other than what it set up before its loop."""

    def __init__(self, simulation: Simulation, marks: Mask) -> None:
        """`marks` has one row of each pass."""
        self._simulation, program = simulation, simulation.program
        self._moved = program.table(lambda one: one.work * ("GM" in (one.path or ""))).take(program.signature)
        self._cuts: dict[int, tuple[int, Mask]] = {}
        for alike in simulation.graph.like_cores if _is_independent(simulation) else ():
            self._cuts |= dict.fromkeys(alike, self._free_rows(alike[0], marks))

    def _free_rows(self, core: int, marks: Mask) -> tuple[int, Mask]:
        """How many rows set the loop up, and the rows at which another core could start."""
        graph = self._simulation.graph
        sites = self._simulation.program.site[graph.core_rows[core]]
        passes = np.flatnonzero(marks[graph.core_rows[core]])
        if len(passes) < 2:
            return 0, np.zeros(len(sites), bool)
        accesses = graph.table.accesses(graph.core_rows[core], graph.table.memory != GM)
        filling, size = accesses.first + refills(accesses), len(accesses)
        first, last, written = np.full(size, len(sites)), np.zeros(size, np.int64), np.full(size, -1)
        np.minimum.at(first, filling, accesses.row)
        np.maximum.at(last, filling, accesses.row)
        np.maximum.at(written, filling[accesses.is_write], accesses.row[accesses.is_write])
        # Constants, such as weights, are complete before the second pass and are still read in it.
        constants_end = written[(written < passes[1]) & (last > passes[1])].max(initial=-1) + 1
        set_up = int(max((np.bincount(sites)[sites] > 1).argmax(), constants_end))
        changes = written >= set_up
        born, dead = (np.bincount(rows[changes] + 1, minlength=len(sites) + 1) for rows in (first, last))
        return set_up, (born - dead).cumsum()[:-1] == 0

    def among(self, ways: int, prefix: str) -> Program | None:
        """With each core's work in up to `ways` parts, by bytes moved. None if nothing can be cut."""
        program, parts = self._simulation.program, []
        for core, (set_up, is_free) in sorted(self._cuts.items()):
            rows = rows_at(self._simulation.graph.core_rows[core], np.arange(len(is_free)))
            moved = self._moved[rows[set_up:]]
            before = moved.cumsum() - moved
            starts = np.flatnonzero(is_free[set_up:] & (before < moved.sum()))
            part_number, first = np.unique(before[starts] * ways // moved.sum(), return_index=True)
            pieces = np.split(rows[set_up:], starts[first[part_number > 0]])
            parts += [np.append(rows[:set_up], piece) for piece in pieces]
        if len(parts) <= len(program.cores):
            return None
        core_of_row = np.arange(len(parts), dtype=np.int16).repeat([len(part) for part in parts])
        names = [f"{prefix}{number}" for number in range(len(parts))]
        return replace(with_rows(program, np.concatenate(parts)), cores=names, core=core_of_row)


def _is_independent(simulation: Simulation) -> bool:
    """Whether nothing passes through a flag or through GM, and no place in GM is written twice."""
    table = simulation.graph.table
    accesses = table.accesses(wanted=table.memory == GM)
    after_a_write, _ = latest_overlap(accesses.regions, accesses.first, accesses.use > 0, accesses.is_write)
    graph = simulation.graph
    return not (len(after_a_write) or len(graph.flags.row) or len(graph.handovers.read_row))
