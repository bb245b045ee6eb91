"""Finds the accesses to the same bytes, at least one of them a write, that nothing orders."""

import numpy as np

from msot_jupyter.check import pipe_races
from msot_jupyter.check.conflicts import Conflicts, together
from msot_jupyter.check.gm_races import races_in_gm
from msot_jupyter.check.order import Order
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.simulate.simulation import Simulation


class RaceSearch:
    """Takes the accesses of each core in turn, and then those to GM of all cores."""

    def __init__(self, simulation: Simulation, order: Order) -> None:
        self._simulation, self._order, self._sync = simulation, order, simulation.settings.sync
        self._between_pipes: list[Conflicts] = []
        self._copies: list[Conflicts] = []

    def add_core(self, on_chip: Accesses, in_gm: Accesses) -> None:
        if self._sync == "auto":
            return
        self._copies += map(pipe_races.copies_over_copies, (on_chip, in_gm))
        if self._sync == "compiled":  # the compiler orders the tensors that are used as scalars
            on_chip = on_chip.only(~on_chip.is_scalar)
        self._between_pipes.append(pipe_races.conflicts_between_pipes(on_chip))

    def finish(self, gm: Accesses) -> tuple[Conflicts, Conflicts]:
        """The races, and the writes over another core's unread data."""
        in_gm, lost = races_in_gm(self._order, gm)
        if self._sync == "compiled":
            in_gm = pipe_races.left_by_compiler(self._simulation, in_gm)
        races = together(pipe_races.unordered(self._order, together(*self._between_pipes)), in_gm)
        copies = pipe_races.without_barrier(self._order, together(*self._copies))
        # The flags that cure a copy's race with another pipe also keep it apart from the copies around it.
        follows = np.isin(copies.later, races.later) | np.isin(copies.earlier, races.earlier)
        return together(races, copies.take(~follows)), lost
