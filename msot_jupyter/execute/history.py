"""Memory at any cycle of a run, forwards and backwards.

The steps are cut into about a hundred stretches. For each, one copy is kept of the regions that it writes: as
they were before it or, once it has been undone, as they were after it. Within a stretch, steps are run again.
"""

from typing import Any

import numpy as np

from msot_jupyter.execute.machine import Machine, as_executed, written_arguments
from msot_jupyter.execute.plan import NO_ROW, Plan
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.columns import Mask
from msot_jupyter.ir.signature import OUT, READ_UNTIMED
from msot_jupyter.simulate.simulation import Simulation

_STRETCHES = 100
_SHORTEST_STRETCH = 128


class History:
    def __init__(self, simulation: Simulation) -> None:
        self.plan = Plan(simulation, scalars=_scalars(simulation), is_watched=True)
        self.machine = _from_launch(simulation, self.plan)
        self._length = max(len(self.plan.steps) // _STRETCHES, _SHORTEST_STRETCH)
        self._taken = 0  # steps
        self._before: dict[int, dict[int, Array]] = {}  # by stretch, then by key
        self._after: dict[int, dict[int, Array]] = {}

    def go_to(self, cycle: int) -> None:
        """Afterwards `machine` holds the work of every instruction that has ended by then."""
        self._seek(int(self.plan.time.searchsorted(cycle, side="right")))

    def first_not_finite(self, cycle: int, rows: Mask, *, infinity: bool) -> int | None:
        """The first of `rows` to end after `cycle` with a NaN, or an infinity, in its output."""
        plan = self.plan
        may = (plan.time > cycle) & (plan.row != NO_ROW) & rows[plan.row]
        for step in np.flatnonzero(may).tolist():
            self._seek(step + 1)
            written = self.machine.operand(int(plan.row[step]), OUT)
            if written.dtype.kind not in "biu" and (
                not np.isfinite(written).all() if infinity else np.isnan(written).any()
            ):
                return int(plan.row[step])
        return None

    @property
    def kept_bytes(self) -> int:
        copies = [*self._before.values(), *self._after.values()]
        return sum(values.nbytes for regions in copies for values in regions.values())

    def _seek(self, steps: int) -> None:
        length = self._length
        while self._taken > steps:
            stretch = (self._taken - 1) // length
            if self._taken % length == 0:
                self._after[stretch] = self._copies(stretch)
            self._restore(self._before.pop(stretch), stretch * length)
        while self._taken < steps:
            stretch, into = divmod(self._taken, length)
            stop = min((stretch + 1) * length, steps)
            if not into:
                self._before[stretch] = self._copies(stretch)
            after = self._after.pop(stretch, None)
            if after is not None and stop % length == 0:
                self._restore(after, stop)
                continue
            try:
                self.machine.run(self._taken, stop)
            except BaseException:
                self._restore(self._before.pop(stretch), stretch * length)
                raise
            self._taken = stop

    def _copies(self, stretch: int) -> dict[int, Array]:
        written = self.plan.steps[stretch * self._length :][: self._length, 1 + OUT]
        return {key: self.machine[key].copy() for key in set(written.tolist())}

    def _restore(self, regions: dict[int, Array], taken: int) -> None:
        for key, values in regions.items():
            self.machine[key][...] = values
        self._taken = taken


def _from_launch(simulation: Simulation, plan: Plan) -> Machine:
    return Machine(
        plan, {tensor: np.array(plan.arrays[tensor].values) for tensor in written_arguments(simulation)}
    )


def _scalars(simulation: Simulation) -> dict[tuple[int, int], Any]:
    """Each scalar tensor as the launch read it, since in msKPP's time it may not be there yet."""
    program, executed = simulation.program, as_executed(simulation)
    if executed.times is simulation.times or not (executed.graph.table.use == READ_UNTIMED).any():
        return {}
    plan = Plan(executed)
    machine = _from_launch(simulation, plan)
    slots = program.table(lambda s: s.uses.index(READ_UNTIMED) if READ_UNTIMED in s.uses else -1)
    slot_of_step = np.where(plan.row == NO_ROW, -1, slots[program.signature[plan.row]])
    found, taken = {}, 0
    for step in np.flatnonzero(slot_of_step >= 0).tolist():
        machine.run(taken, step)
        slot, taken = int(slot_of_step[step]), step
        found[slot, int(plan.row[step])] = machine[int(plan.steps[step, 1 + slot])].copy()
    return found
