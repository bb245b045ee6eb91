"""Takes the steps of a Plan."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

from msot_jupyter.execute.checks import refusal
from msot_jupyter.execute.layouts import is_packed, unpacked
from msot_jupyter.execute.plan import LAYOUT_BITS, LAYOUT_MASK, UNWRITTEN_BYTE, Plan
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.simulation import Simulation

_STEPS_AT_ONCE = 1 << 14  # bounds the Python objects that stand for steps and views


class Machine(dict[int, Any]):
    """The memory of one execution. As a dict, it gives the view or the constant that a key stands for."""

    def __init__(self, plan: Plan, outputs: Mapping[int, Array], scratch: Array | None = None) -> None:
        """`outputs` has a contiguous array for each argument that is written, with its values at launch."""
        self.plan = plan
        arrays: list[Any] = [outputs.get(tensor, given.values) for tensor, given in plan.arrays.items()]
        if scratch is None:
            scratch = np.full(plan.scratch_size, UNWRITTEN_BYTE, np.uint8)
        self._memories = [array.reshape(-1).view(np.uint8) for array in (scratch, *arrays)]

    def __missing__(self, key: int) -> Any:
        plan = self.plan
        if key < 0:
            found = self[key] = plan.constants[~key]
            return found
        dtype, shape, strides = plan.layouts[key & LAYOUT_MASK]
        address = key >> LAYOUT_BITS
        at = bisect_right(plan.bases, address) - 1
        view = self[key] = np.ndarray(shape, dtype, self._memories[at], address - plan.bases[at], strides)
        return view

    def operand(self, row: int, slot: int) -> Array:
        program = self.plan.program
        spec = program.signatures[program.signature[row]].operands[slot]
        view: Array = self[int(self.plan.keys[slot, row])]
        return unpacked(view, spec) if spec and is_packed(spec) else view

    def bytes_at(self, address: int, count: int) -> Array:
        at = bisect_right(self.plan.bases, address) - 1
        return self._memories[at][address - self.plan.bases[at] :][:count]

    def run(self, first: int, stop: int) -> None:
        plan, actions = self.plan, self.plan.actions
        with np.errstate(all="ignore"):
            for low in range(first, stop, _STEPS_AT_ONCE):
                if len(self) > _STEPS_AT_ONCE:
                    self.clear()
                columns = plan.steps[low : min(low + _STEPS_AT_ONCE, stop)].T.tolist()
                for step, action, out, x, y, z in zip(range(low, stop), *columns, strict=False):
                    try:
                        actions[action](self[out], self[x], self[y], self[z])
                    except ValueError as error:
                        raise refusal(plan.program, plan.row[step], error) from None


def written_arguments(simulation: Simulation) -> set[int]:
    """The tensors, among those given as arrays, that the kernel writes."""
    program = simulation.program
    to_gm = program.table(lambda s: bool((out := s.operands[OUT]) and out.memory == "GM"), np.bool_)
    written = np.unique(program.address[OUT, to_gm.take(program.signature)] >> OFFSET_BITS)
    return {given.allocation for given in simulation.arguments if given.values is not None} & set(
        written.tolist()
    )


def as_executed(simulation: Simulation) -> Simulation:
    """Values follow the chip's order whatever the timing, unless only the chip would deadlock."""
    return simulation if simulation.on_chip.graph.stuck else simulation.on_chip
