"""On-chip operands that start between blocks.

A kernel pads each row of a matrix to a whole block, so only the position along a row counts.
"""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import (
    ERROR,
    Fault,
    Finding,
    Wording,
    merged,
    size_text,
)
from msot_jupyter.hardware.core import CUBE_BLOCK, UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.columns import Index
from msot_jupyter.ir.forms import Result
from msot_jupyter.ir.instructions import INSTRUCTIONS
from msot_jupyter.ir.limits import MAX_ELEMENTS, OFFSET_BITS, OFFSET_MASK
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, READ_UNTIMED, Signature, X, Y
from msot_jupyter.ir.spelling import instruction_of, is_ascend_c

_MISALIGNED = Fault("memcheck", ERROR, "misaligned start")
_FRACTAL_BYTES = 512
_ANYWHERE = 1, 1, 1, 1


def alignment_findings(program: Program) -> Iterator[Finding]:
    if is_ascend_c(program):  # its front end tells, since only it knows which starts the user chose
        return
    grains = np.array([[_grain(one, slot) for slot in range(4)] for one in program.signatures], np.int64)
    for slot in range(4):
        matters = grains[:, slot, 1::2].max(axis=1) > 1
        if not matters.any():
            continue
        rows = np.flatnonzero(matters.take(program.signature))
        rows = rows[program.address[slot, rows] & OFFSET_MASK > 0]
        width, across, height, down = grains[program.signature[rows], slot].T
        sizes = np.array([_itemsize(one, slot) for one in program.signatures]).take(program.signature[rows])
        line, column = np.divmod((program.address[slot, rows] & OFFSET_MASK) // sizes, width)
        rows = rows[(column % across > 0) | (line % height % down > 0)]
        if len(rows):
            rows = rows[~np.isin(program.address[slot, rows] >> OFFSET_BITS, _reduced_into(program))]
            yield from _findings(program, slot, rows)


def _itemsize(signature: Signature, slot: int) -> int:
    operand = signature.operands[slot]
    return operand.footprint.itemsize if operand else 1


def _grain(signature: Signature, slot: int) -> tuple[int, int, int, int]:
    """For its tensor's last axis, then the one before: the length, and what a start must divide by."""
    spec, x = signature.operands[slot], signature.operands[X]
    if spec is None or signature.uses[slot] in (0, READ_UNTIMED) or spec.memory in ("GM", "BT", "FB"):
        return _ANYWHERE
    spec = spec.footprint
    if not spec.is_view or spec.elements == 1:
        return _ANYWHERE
    frame, bits = spec.storage.shape or (), BITS[str(spec.dtype)]
    is_column = len(frame) > 1 and (spec.shape[-1] == 1 or abs(spec.strides[-1]) >= frame[-1] * spec.itemsize)
    is_broadcast = signature.unit == "VECTOR" and slot == Y and x is not None and spec.elements < x.elements
    if is_column or is_broadcast:
        return _ANYWHERE  # a number for each row, which the scalar unit or vbrcb hands out
    block = UB_BLOCK_BYTES * 8 // bits
    if not spec.memory.startswith("L0"):
        return frame[-1] if frame else MAX_ELEMENTS, block, 1, 1
    if len(frame) < 2:
        return MAX_ELEMENTS, _FRACTAL_BYTES * 8 // bits, 1, 1
    return frame[-1], min(block, CUBE_BLOCK), frame[-2], min(block, CUBE_BLOCK)


def _reduced_into(program: Program) -> Index:
    """The tensors that reductions write, which may start at any element."""
    names = {name for name, row in INSTRUCTIONS.items() if row.result is Result.REDUCED}
    reduces = program.table(lambda signature: signature.instruction in names, np.bool_)
    tensors: Index = program.address[OUT, reduces.take(program.signature)] >> OFFSET_BITS
    return tensors


def _findings(program: Program, slot: int, rows: Index) -> Iterator[Finding]:
    def word(at: int) -> Wording:
        row = int(rows[at])
        signature, name = program.signatures[program.signature[row]], program.name(row, slot)
        spec = signature.operands[slot]
        assert spec is not None
        width, across, height, down = _grain(signature, slot)
        line, column = divmod(
            (int(program.address[slot, row]) & OFFSET_MASK) // _itemsize(signature, slot), width
        )
        if down > 1:
            where, needs = f"[{line % height}, {column}]", f"a whole block of {down} × {across}"
            cure = f"start at multiples of {across}"
        else:
            bits = BITS[str(spec.footprint.dtype)]
            where = f"element {column:,}, {size_text(column * bits / 8)} in"
            needs, cure = (
                f"a multiple of {across * bits // 8} bytes",
                f"start at a multiple of {across} elements",
            )
        problem = f"misaligned start: {instruction_of(program, row)} takes {name} from {where}"
        return Wording(f"{problem}, but {spec.memory} needs {needs}", cure, name)

    return merged(program, _MISALIGNED, word, rows)
