"""Computes a launch's outputs in the user's own arrays."""

from collections.abc import Mapping

import numpy as np

from msot_jupyter.errors import ModelError
from msot_jupyter.execute.machine import Machine, as_executed, written_arguments
from msot_jupyter.execute.plan import Plan
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.simulate.simulation import Simulation


def compute_outputs(simulation: Simulation, arrays: Mapping[int, Array]) -> None:
    """`arrays` has the user's array for each tensor. If this fails, at any point, they are as they were."""
    given = {argument.allocation: argument for argument in simulation.arguments}
    at_launch = {tensor: np.asarray(given[tensor].values) for tensor in sorted(written_arguments(simulation))}
    for tensor in at_launch:
        array, name = arrays[tensor], given[tensor].name
        if not array.flags.writeable:
            raise ModelError(f"the kernel writes `{name}`, but that array is read-only; pass a copy")
        for other in arrays.keys() - {tensor}:
            if np.shares_memory(array, arrays[other]):
                raise ModelError(
                    f"the kernel writes `{name}`, which overlaps `{given[other].name}`; "
                    "pass the very same array twice, or a copy"
                )
    plan = Plan(as_executed(simulation))
    outputs = {
        tensor: array
        if (array := arrays[tensor]).flags.c_contiguous and array.dtype.isnative
        else values.copy()
        for tensor, values in at_launch.items()
    }
    try:
        Machine(plan, outputs).run(0, len(plan.steps))
    except BaseException:
        outputs = at_launch
        raise
    finally:
        for tensor, values in outputs.items():
            if values is not arrays[tensor]:
                arrays[tensor][...] = values
