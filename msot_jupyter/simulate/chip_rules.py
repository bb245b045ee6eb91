"""Where the chip orders instructions otherwise than msKPP's idealised machine does.

The scalar unit issues every instruction in order, so whatever holds it up holds up all that follows.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.hardware.core import UNITS
from msot_jupyter.ir.columns import Index
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import Signature
from msot_jupyter.trace import Role

ALL, SCALAR = UNITS.index("ALL"), UNITS.index("SCALAR")

Pairs = tuple[Index, Index]  # each row of the second starts once that of the first has ended


def as_on_chip(program: Program, chip: ChipSpec) -> Program:
    """With each instruction on the pipe that runs it. The same Program, if none has to move."""
    unit_of_path = chip.unit_of_path

    def unit_of(signature: Signature) -> str:
        if signature.role == Role.WAIT and signature.options.from_core != signature.options.to_core:
            return "SCALAR"
        return unit_of_path.get(signature.path or "", signature.unit)

    units = [unit_of(signature) for signature in program.signatures]
    if all(unit == signature.unit for unit, signature in zip(units, program.signatures, strict=True)):
        return program
    moved = [one._replace(unit=unit) for unit, one in zip(units, program.signatures, strict=True)]
    return replace(program, signatures=moved)


def held_pipes(unit: NDArray[np.int8], scalar_reads: Pairs | None) -> list[Pairs]:
    """For one core, the waits that barriers impose, and on the chip those that the scalar unit does.

    `scalar_reads` has the writes that the scalar unit waits for before it issues a row. It is None in msKPP.
    """
    count = np.bincount(unit, minlength=len(UNITS))
    barriers = np.flatnonzero(unit == ALL) if count[ALL] else np.empty(0, np.int64)
    holds = [(barriers, barriers + 1)]
    if scalar_reads is not None:
        scalar = np.flatnonzero(unit == SCALAR) if count[SCALAR] else barriers[:0]
        holds += (scalar, scalar + 1), scalar_reads
    holder, held_from = (np.concatenate(side) for side in zip(*holds, strict=True))
    pairs = []
    for pipe in np.flatnonzero(count).tolist() if len(holder) else ():
        own = np.flatnonzero(unit == pipe)
        at = own.searchsorted(held_from)
        is_held = (at < len(own)) & (unit.take(holder) != pipe)
        pairs.append((holder[is_held], own[at[is_held]]))
        if pipe != ALL:
            at = own.searchsorted(barriers)
            pairs.append((own[at[at > 0] - 1], barriers[at > 0]))
    return pairs
