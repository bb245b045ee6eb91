"""Pairs of accesses to the same bytes, at least one of them a write."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import (
    NO_ROWS,
    Index,
    Mask,
)

RAW, WAR, WAW = range(3)


class Conflicts(NamedTuple):
    """Pairs of rows, of which `later` should wait for `earlier`."""

    earlier: Index
    later: Index
    slot: Index  # of `later`
    hazard: Index
    # Indices into UNITS: what makes each access. The scalar unit reads a tensor that is used as a scalar.
    source: Index
    target: Index
    in_turn: Index  # 1 where they are ordered only because their blocks share cores

    def take(self, at: Index | Mask) -> "Conflicts":
        return self if at.dtype == bool and at.all() else Conflicts(*(column[at] for column in self))

    @property
    def reads(self) -> Index:
        """The rows that read in these."""
        return np.concatenate([self.later[self.hazard == RAW], self.earlier[self.hazard == WAR]])


def together(*parts: Conflicts) -> Conflicts:
    return Conflicts(
        *(np.concatenate(column) for column in zip([NO_ROWS] * len(Conflicts._fields), *parts, strict=True))
    )


def conflicts_of(uses: Accesses, earlier: Index, later: Index, in_turn: Mask | bool = False) -> Conflicts:
    hazard = np.where(uses.is_write[later], np.where(uses.is_write[earlier], WAW, WAR), RAW)
    source, target = uses.unit.take([earlier, later]).astype(np.int64)
    rows = uses.row[earlier], uses.row[later]
    return Conflicts(*rows, uses.slot[later], hazard, source, target, np.zeros_like(hazard) + in_turn)
