"""The reads and writes of a Program, one item an operand."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.core import MEMORIES, UNITS
from msot_jupyter.ir.columns import NO_ROWS, ROW_BITS, Index, Mask, first_of_run, run_starts
from msot_jupyter.ir.limits import OFFSET_BITS, OFFSET_MASK
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.regions import Regions, Shapes
from msot_jupyter.ir.signature import ANY_READ, OUT, READ_UNTIMED, WRITE, X, Y, Z
from msot_jupyter.model.spec import Spec, Validity

GM = MEMORIES.index("GM")

# An instruction makes its accesses in this order: it reads before it writes.
_TURNS = ((X, ~WRITE), (Y, ~WRITE), (Z, ~WRITE), (OUT, ~WRITE), (OUT, WRITE))
_TURN_BITS = 3
TURNS = 1 << _TURN_BITS  # items that each signature has in the tables of Operands
_SLOT_OF_TURN = np.array([slot for slot, _ in _TURNS])
_TIME_BITS = ROW_BITS + _TURN_BITS


class Operands:
    """Tables of the operands of a Program's signatures, indexed by `Accesses.operand`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        specs: dict[Spec, int] = {}
        table = [
            ((at << _TURN_BITS) + turn, specs.setdefault(spec, len(specs)), signature.uses[slot] & uses)
            for at, signature in enumerate(program.signatures)
            for turn, (slot, uses) in enumerate(_TURNS)
            if signature.uses[slot] & uses and (spec := signature.operands[slot])
        ]
        at, shape, use = np.array(table, np.int64).reshape(-1, 3).T
        size = len(program.signatures) << _TURN_BITS
        self.shapes = Shapes(list(specs))

        def spread(values: NDArray[Any]) -> NDArray[Any]:
            column = np.zeros(size, values.dtype)
            column[at] = values
            return column

        self.shape: Index = spread(shape)  # index into shapes.specs
        self.use = spread(use.astype(np.int8))
        self.memory = spread(np.array([MEMORIES.index(spec.memory) for spec in specs], np.int8)[shape])
        self.buffers: Index = spread(np.array([spec.declared.buffers for spec in specs], np.int64)[shape])
        self.validity = spread(np.array([spec.declared.validity for spec in specs], np.int8)[shape])
        self.unit_of_signature = program.table(lambda signature: UNITS.index(signature.unit), np.int8)
        self.unit = self.unit_of_signature.repeat(TURNS)  # index into UNITS

    @cached_property
    def can_order(self) -> Mask:
        """The operands that can order instructions: not scalars, nor GM that is only read or only written."""
        program = self.program
        timed: Mask = (self.use & (WRITE | ANY_READ)) > 0
        in_gm = timed & (self.memory == GM)
        seen = np.zeros((2, len(program.validity)), bool)
        uses = []
        for turn, (slot, use) in enumerate(_TURNS):
            if in_gm[turn::TURNS].any():
                row = np.flatnonzero(in_gm[turn::TURNS].take(program.signature))
                uses.append((turn, row, program.address[slot].take(row) >> OFFSET_BITS))
                seen[int(use == WRITE), uses[-1][2]] = True
        matters = seen[0] & (seen[1] | (program.validity >= Validity.INVALID))
        if (self.validity[in_gm] >= Validity.INVALID).any():
            matters = seen[0]
        timed &= ~in_gm
        for turn, row, tensor in uses if matters.any() else ():
            timed[turn::TURNS][program.signature.take(row[matters.take(tensor)])] = True
        return timed

    def accesses(self, rows: slice | Index, *, every: bool = False) -> "Accesses":
        """Those of some rows that can order instructions, or `every` one, by tensor and then as issued."""
        program = self.program
        signature, address = program.signature[rows].astype(np.int64), program.address[:, rows]
        wanted = self.use > 0 if every else self.can_order
        keys = [NO_ROWS]
        for turn, (slot, _) in enumerate(_TURNS):
            has = wanted[turn::TURNS]
            if has.any():
                row = np.flatnonzero(has.take(signature))
                tensor = address[slot].take(row) >> OFFSET_BITS
                keys.append((tensor << _TIME_BITS) | (row << _TURN_BITS) | turn)
        key = np.concatenate(keys)
        key.sort()
        turns = key & (TURNS - 1)
        row = (key & ((1 << _TIME_BITS) - 1)) >> _TURN_BITS
        slots = _SLOT_OF_TURN.take(turns)
        operand = (signature.take(row) << _TURN_BITS) | turns
        return Accesses(self, key >> _TIME_BITS, row, slots, operand, address[slots, row] & OFFSET_MASK)


@dataclass(frozen=True, eq=False)
class Accesses:
    operands: Operands
    tensor: Index
    row: Index  # among the rows that were asked for
    slot: Index
    operand: Index  # index into the tables of Operands
    offset: Index  # of the first element

    def __len__(self) -> int:
        return len(self.row)

    def take(self, at: Index) -> "Accesses":
        return Accesses(self.operands, *[getattr(self, field.name).take(at) for field in fields(self)[1:]])

    @cached_property
    def first(self) -> Index:
        """The position of the first access to the same tensor."""
        return first_of_run(run_starts(self.tensor))

    @cached_property
    def use(self) -> NDArray[np.int8]:
        return self.operands.use.take(self.operand)

    @cached_property
    def is_write(self) -> Mask:
        is_write: Mask = self.use == WRITE
        return is_write

    @cached_property
    def is_scalar(self) -> Mask:
        is_scalar: Mask = self.use == READ_UNTIMED
        return is_scalar

    @cached_property
    def in_place(self) -> Mask:
        """The writes whose instruction reads the same tensor. The accesses must be sorted by tensor."""
        return self.is_write & ~run_starts(self.tensor, self.row)

    @cached_property
    def shape(self) -> Index:
        """Index into `operands.shapes.specs`."""
        return self.operands.shape.take(self.operand)

    @cached_property
    def regions(self) -> Regions:
        return self.operands.shapes.regions(self.shape, self.offset)

    @cached_property
    def conflict_regions(self) -> Regions:
        """Enough to tell what the writes overlap. A whole tensor holds any view that starts inside it."""
        shapes = self.operands.shapes
        writes_views = shapes.has_gaps.any() and (shapes.is_view.take(self.shape) & self.is_write).any()
        return shapes.regions(self.shape, self.offset, with_axes=bool(writes_views))

    def validity(self, at: Index) -> NDArray[np.int8]:
        said = self.operands.program.validity.take(self.tensor.take(at))
        return np.where(said < 0, self.operands.validity.take(self.operand.take(at)), said)
