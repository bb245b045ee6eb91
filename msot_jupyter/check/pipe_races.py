"""Races between the pipes of one core, and between the copies of one pipe."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.check.conflicts import Conflicts, conflicts_of, together
from msot_jupyter.check.order import Order
from msot_jupyter.hardware.core import UNITS
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import (
    ROW_BITS,
    ROW_MASK,
    Index,
    Mask,
)
from msot_jupyter.ir.fractals import Product
from msot_jupyter.ir.instructions import is_atomic
from msot_jupyter.ir.overlap import latest_overlap
from msot_jupyter.ir.signature import Signature
from msot_jupyter.simulate.simulation import Simulation
from msot_jupyter.trace import Role

_SCALAR, _ALL = UNITS.index("SCALAR"), UNITS.index("ALL")


def conflicts_between_pipes(uses: Accesses) -> Conflicts:
    """For one core. A pipe runs in order, so only its latest conflicting access needs to be asked about."""
    unit, is_write = uses.unit, uses.is_write
    parts = []
    for pipe in np.flatnonzero(np.bincount(unit)):
        here = unit == pipe
        for asks, candidates in ((~is_write, is_write & here), (is_write, here)):
            later, earlier = latest_overlap(uses.regions, uses.first, asks & ~here, candidates)
            parts.append(conflicts_of(uses, earlier, later))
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


def _overlaps_the_next(signature: Signature) -> bool:
    """Whether its pipe may start the next instruction before this one has written its result."""
    if isinstance(product := signature.options, Product):
        return product.overlaps_the_next
    return signature.instruction == "fill" or signature.path not in (None, "UB_TO_UB")


def copies_over_copies(uses: Accesses) -> Conflicts:
    """For one core: each copy that writes over the destination of an earlier one on its own pipe."""
    program = uses.table.program
    signature = program.signature.take(uses.row)
    is_copy = program.table(_overlaps_the_next, np.bool_).take(signature) & uses.is_write
    is_plain = is_copy & ~program.table(is_atomic, np.bool_).take(signature)
    parts = []
    for pipe in np.flatnonzero(np.bincount(uses.unit[is_copy])):
        here = uses.unit == pipe
        for asks, candidates in ((is_plain, is_copy), (is_copy & ~is_plain, is_plain)):
            later, earlier = latest_overlap(uses.regions, uses.first, asks & here, candidates & here)
            parts.append(conflicts_of(uses, earlier, later))
    return together(*parts)


def without_barrier(order: Order, copies: Conflicts) -> Conflicts:
    """A pipe starts a copy before the last has ended, unless a barrier or a round trip of flags holds it."""
    if not len(copies.later):
        return copies
    program = order.graph.program
    is_barrier = program.table(lambda one: one.role == Role.BARRIER, np.bool_).take(program.signature)
    copies = copies.take(_latest_before(order.graph.lane, is_barrier, copies.later) < copies.earlier)
    return copies.take(~order.returns_between(copies.earlier, copies.later))
