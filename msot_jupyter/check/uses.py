"""Accesses arranged for checking: by buffer, and within a buffer in an order in which they can happen.

In these Accesses `row` is the Program's own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.accesses import GM, Accesses
from msot_jupyter.ir.buffers import by_buffer
from msot_jupyter.ir.columns import Mask
from msot_jupyter.ir.operand import Validity
from msot_jupyter.simulate.simulation import Simulation


class CoreUses(NamedTuple):
    on_chip: Accesses
    starts_empty: Mask  # for each of `on_chip`: its tensor holds nothing until it is written
    in_gm: Accesses  # by tensor, as issued


def core_uses(simulation: Simulation) -> Iterator[CoreUses]:
    graph, core = simulation.graph, simulation.program.core
    before, after = graph.waits
    backward = (before > after) & (core.take(before) == core.take(after))
    out_of_order = set(np.unique(core.take(after[backward])).tolist())
    for at in range(len(graph.core_rows)):
        yield uses_of_core(simulation, at, as_issued=at not in out_of_order)


def uses_of_core(simulation: Simulation, core: int, *, as_issued: bool = True) -> CoreUses:
    """Findings follow the order of issue wherever the core can run in it, so that timing plays no part."""
    accesses = simulation.graph.accesses(core)
    in_gm = accesses.memory == GM
    on_chip = by_buffer(accesses.only(~in_gm))[0].in_program()
    if not as_issued:
        on_chip = on_chip.take(np.lexsort((simulation.times.start.take(on_chip.row), on_chip.buffer)))
    starts_empty = on_chip.validity(np.arange(len(on_chip))) != Validity.VALID
    return CoreUses(on_chip, starts_empty, accesses.only(in_gm).in_program())
