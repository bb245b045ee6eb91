"""Accesses arranged for checking: by buffer, and within a buffer in an order in which they can happen.

In these Accesses `row` is the Program's own, and `tensor` numbers the buffers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.accesses import GM, Accesses
from msot_jupyter.ir.columns import Index, Mask, sorted_order
from msot_jupyter.model.spec import Spec, Validity
from msot_jupyter.simulate.graph import rows_at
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
    graph = simulation.graph
    accesses, buffers, turn = graph.accesses(core)
    row = rows_at(graph.core_rows[core], accesses.row)
    in_gm = graph.operands.memory.take(accesses.operand) == GM
    buffer = accesses.first + turn % buffers
    kept = np.flatnonzero(~in_gm)
    if not as_issued:
        kept = kept[np.argsort(simulation.times.start.take(row.take(kept)), kind="stable")]
    if not as_issued or (buffers > 1).any():
        kept = kept[sorted_order(buffer.take(kept))]
    return CoreUses(
        replace(accesses, tensor=buffer, row=row).take(kept),
        accesses.validity(kept) != Validity.VALID,
        replace(accesses, row=row).take(np.flatnonzero(in_gm)),
    )


def covered(spec: Spec) -> Spec:
    """The elements that an operand stands for."""
    return (spec.window and spec.window.covers) or spec


def joined(parts: Sequence[Accesses]) -> Accesses:
    columns = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(Accesses)[1:]
    }
    return Accesses(parts[0].operands, **columns)


def only(uses: Accesses, kept: Mask) -> Accesses:
    return uses.take(np.flatnonzero(kept))


def in_buffers_of(uses: Accesses, chosen: Mask) -> Mask:
    """The accesses that share a buffer with any of the chosen."""
    is_chosen = np.zeros(len(uses), bool)
    is_chosen[uses.first[chosen]] = True
    return is_chosen.take(uses.first)


def contains(uses: Accesses, outer: Index, inner: Index) -> Mask:
    """Pair by pair, whether one region surely holds all of the other."""
    a, b = uses.regions.take(outer), uses.regions.take(inner)
    around: Mask = (a.low <= b.low) & (b.high <= a.high)
    if a.frame is None:
        return around[0, :]
    is_box = (a.frame == b.frame) & (a.frame >= 0)
    if a.step is not None:
        is_box &= (a.step == 1).all(axis=0)
    is_solid = ~uses.operands.shapes.has_gaps.take(uses.shape.take(outer))
    inside: Mask = (around[0] & is_solid) | (around.all(axis=0) & is_box)
    return inside
