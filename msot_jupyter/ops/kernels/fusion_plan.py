"""For a formula's steps and a shape of tile: when each step is done, and where in UB its result lies."""

from collections.abc import Collection, Iterable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from msot_jupyter.hardware.core import UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import byte_count
from msot_jupyter.ops.kernels.formula_steps import Steps
from msot_jupyter.tiling import ceil_align, ceil_div

# Steps in order, each with the number of its place in UB. A number and a store have none.
Order = dict[int, int | None]


class Place(NamedTuple):
    dtype: str
    bytes: int
    buffers: int | None
    is_shared: bool  # among the steps that give a whole tile


class Sweep(NamedTuple):
    for_rows: Order
    for_pieces: Order  # of rows that are longer than a tile


class FusionPlan:
    def __init__(self, steps: Steps, lengths: Sequence[int], cores: int, buffers: int | None) -> None:
        self.steps, self.lengths, self._buffers = steps, lengths, buffers
        self.shape = shape = steps.shape
        self.in_pieces = steps.works_on_rows and lengths[-1] < shape[-1]
        self.places: list[Place] = []
        self._own: dict[int, int] = {}  # the places of the steps that do not share one
        live = self._needed(steps.named("store"), ())
        self._same: list[int] = []  # for every tile
        tiles = prod(map(ceil_div, shape, lengths[:-1] if self.in_pieces else lengths))
        for at in live if tiles > cores else ():
            is_cut = (np.less(lengths, shape) & np.greater(steps.domain(at), 1)).any()
            if not is_cut and steps[at].name != "store" and set(steps[at].operands) <= set(self._same):
                self._same.append(at)
        self._queued = {*steps.named("load"), *[steps[at].operands[0] for at in steps.named("store")]}
        self.once = self._placed(self._same)
        if self.in_pieces:
            self.sweeps = list(self._between_reductions(live))
        else:
            self.sweeps = [Sweep(self._placed([at for at in live if at not in self._same]), {})]
        self.bytes = sum(place.bytes * (place.buffers or 1) for place in self.places)

    def _needed(self, targets: Iterable[int], known: Collection[int]) -> list[int]:
        needed = set(targets)
        for at in reversed(range(len(self.steps))):
            if at in needed:
                needed.update(x for x in self.steps[at].operands if x not in known)
        return sorted(needed)

    def _between_reductions(self, live: list[int]) -> Iterable[Sweep]:
        """Only one number a row is kept from sweep to sweep. The rest is loaded and computed again."""
        steps, known = self.steps, set(self._same)
        depth: dict[int, int] = {}  # how many reductions come before each step, one after another
        for at in live:
            before = [depth[x] + (steps[x].name == "along_rows") for x in steps[at].operands]
            depth[at] = max(before, default=0)
        for level in range(max(depth.values()) + 1):
            due = [at for at in live if depth[at] == level and at not in known]
            narrow = [at for at in due if steps.domain(at)[-1] == 1]
            known.update(narrow)
            ends = [at for at in due if steps[at].name in ("along_rows", "store") and at not in known]
            yield Sweep(self._placed(narrow), self._placed(self._needed(ends, known)))
            known.update(ends)

    def _placed(self, order: list[int]) -> Order:
        placed: Order = {}
        for position, at in enumerate(order):
            # Most instructions may write over an operand that they are the last to read.
            readers = order[position + (self.steps[at].name != "rotate") :]
            in_use = {placed.get(x) for reader in readers for x in self.steps[reader].operands}
            placed[at] = None if self.steps[at].name in ("number", "store") else self._place(at, in_use)
        return placed

    def _place(self, at: int, in_use: Collection[int | None]) -> int:
        step, is_same = self.steps[at], at in self._same
        size = byte_count(int(np.minimum(step.shape, self.lengths).prod()), step.dtype)
        place = Place(
            step.dtype,
            ceil_align(size, UB_BLOCK_BYTES),
            self._buffers if at in self._queued and not is_same else None,
            step.shape == self.shape and at not in self._queued and not is_same,
        )
        if place.is_shared:
            free = (number for number, one in enumerate(self.places) if one == place and number not in in_use)
            number = next(free, len(self.places))
        else:
            number = self._own.setdefault(at, len(self.places))
        if number == len(self.places):
            self.places.append(place)
        return number
