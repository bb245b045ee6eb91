"""Whether never-written bytes are only the padding of a short tile, which is computed on and then dropped."""

from itertools import groupby
from typing import Any

import numpy as np

from msot_jupyter.check.coverage import distinct
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.arithmetic import transposed
from msot_jupyter.ir.columns import Mask, run_starts
from msot_jupyter.ir.forms import RAW, Result
from msot_jupyter.ir.instructions import INSTRUCTIONS, family, fractal_operation
from msot_jupyter.ir.layout_arithmetic import Reduction, summed, turned
from msot_jupyter.ir.operand import Operand
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, Signature, X, Y
from msot_jupyter.ir.spelling import is_ascend_c

# Elements are followed one by one, which is slow, so the search has these limits.
_MOST_ACCESSES, _MOST_ELEMENTS, _ENOUGH_STORES = 12_000, 1 << 20, 8


class _Unknown:
    """Marks the bytes that were never written, or were computed from such bytes."""

    def __init__(self, uses: Accesses) -> None:
        self._uses, self.marks = uses, dict[int, Mask]()
        itemsizes = uses.table.column([operand.footprint.itemsize for operand in uses.table.operands])
        starts = np.flatnonzero(run_starts(uses.buffer))
        # A buffer has a mark for each element of the narrowest dtype that it ever holds.
        grain = np.minimum.reduceat(itemsizes.take(uses.operand), starts)
        size = np.maximum.reduceat(uses.regions.high, starts) // grain + 1
        self._buffers, self._grain, self._size = uses.buffer.take(starts), grain, size

    @property
    def is_too_large(self) -> bool:
        return bool(self._size.max() > _MOST_ELEMENTS)

    def at(self, access: int) -> Mask:
        """A view of the marks under an operand, with a last axis for those of one element."""
        uses, buffer = self._uses, int(self._uses.buffer[access])
        number = self._buffers.searchsorted(buffer)
        if buffer not in self.marks:
            self.marks[buffer] = np.zeros(self._size[number], bool)
        spec = uses.operand_at(access).footprint
        grain = int(self._grain[number])
        shape, strides = (*spec.shape, spec.itemsize // grain), (*(step // grain for step in spec.strides), 1)
        return np.ndarray(shape, bool, self.marks[buffer], uses.offset[access] // grain, strides)


def is_in_fractals(program: Program, operand: Operand) -> bool:
    """Whether it can only be moved in whole blocks, so that a kernel cannot leave its padding out."""
    return is_ascend_c(program) and operand.memory not in ("GM", "UB")


def is_padding(program: Program, uses: Accesses, read: int) -> bool:
    """Whether results of a partly written read are stored, and none of them depends on the unwritten part."""
    unknown = _Unknown(uses)
    if unknown.is_too_large:
        return False
    unknown.at(read)
    unknown.marks[int(uses.buffer[read])].fill(True)
    earlier = uses.first[read] + np.flatnonzero(uses.is_write[uses.first[read] : read])
    for write in earlier[distinct(uses.take(earlier))[0]] if len(earlier) else ():
        unknown.at(write).fill(False)

    stores = 0
    for accesses in _instructions_from(uses, int(uses.row[read])):
        marked = [at for at in accesses if uses.buffer[at] in unknown.marks]
        inputs = {int(uses.slot[at]): unknown.at(at).any(axis=-1) for at in marked if not uses.is_write[at]}
        write = next((at for at in accesses if uses.is_write[at]), None)
        if write is not None and write not in marked and not any(mask.any() for mask in inputs.values()):
            continue
        if marked and write is not None:
            signature, target = program.signatures[program.signature[uses.row[write]]], unknown.at(write)
            target.fill(False)
            for slot, mask in inputs.items():
                target |= _spread(signature, slot, mask, target.shape[:-1])[..., None]
            if not unknown.marks[int(uses.buffer[write])].any():
                del unknown.marks[int(uses.buffer[write])]
        elif marked:  # it writes to GM
            signature = program.signatures[program.signature[uses.row[marked[0]]]]
            shape = out.shape if (out := signature.operands[OUT]) else ()
            if any(_spread(signature, slot, mask, shape).any() for slot, mask in inputs.items()):
                return False
            stores += 1
            if stores == _ENOUGH_STORES:
                break
    return stores > 0 or is_in_fractals(program, uses.operand_at(read))


def _instructions_from(uses: Accesses, row: int) -> list[list[int]]:
    """The accesses of each instruction in turn."""
    later = np.flatnonzero(uses.row >= row)
    if len(later) > _MOST_ACCESSES:
        later = later[uses.row[later] < np.partition(uses.row[later], _MOST_ACCESSES)[_MOST_ACCESSES]]
    later = later[np.argsort(uses.row[later], kind="stable")]
    return [list(accesses) for _, accesses in groupby(later.tolist(), uses.row.item)]


def _spread(signature: Signature, slot: int, mask: Any, shape: tuple[int, ...]) -> Any:
    """The elements of a result that depend on the marked ones of an input. All of them, where in doubt."""
    name, row = signature.instruction, INSTRUCTIONS.get(signature.instruction)
    if operation := fractal_operation(signature):
        return np.asarray(operation.dependents(slot, mask, shape))
    if name == "load":
        mask = mask.swapaxes(-1, -2) if signature.options.transpose else mask
    elif name == "mmad" and slot != OUT:
        if mask.ndim == len(shape) == 2 and slot in (X, Y):
            mask = mask.any(axis=int(slot == X), keepdims=True)
        elif mask.ndim > 1:
            return mask.any()
    elif row and row.form is RAW:
        return _spread_on_layout(signature, mask, shape)
    elif row and row.result is Result.TRANSPOSED:
        mask = transposed(mask)
    elif row and row.result is Result.REPEATED:
        mask = mask.repeat(signature.options)
    elif row and row.result is Result.REDUCED and mask.size % np.prod(shape) == 0:
        mask = mask.reshape(*shape, -1).any(axis=-1)
    elif row and row.result is not Result.ELEMENTWISE:
        return mask.any()
    elif row and mask.shape == shape[: mask.ndim]:  # a value a row, which may be a value a column too
        by_row = mask.reshape(mask.shape + (1,) * (len(shape) - mask.ndim))
        return by_row | mask if mask.shape == shape[len(shape) - mask.ndim :] else by_row
    if mask.size == np.prod(shape):
        return mask.reshape(shape)
    lengths = zip(mask.shape[::-1], shape[::-1], strict=False)
    return (
        mask if mask.ndim <= len(shape) and all(own in (1, wanted) for own, wanted in lengths) else mask.any()
    )


def _spread_on_layout(signature: Signature, mask: Any, shape: tuple[int, ...]) -> Any:
    """As `_spread`, for the rows that only Ascend C issues."""
    kind, marks = family(signature), np.zeros(shape, np.float32)
    if kind == "vtranspose":
        turned(marks, mask, None, None, None)
    elif isinstance(how := signature.options, Reduction):
        sums = marks if how.gives == ("value",) else marks[..., :1]
        summed(sums, mask.astype(np.float32), None, None, how)
        marks[...] = sums
    elif kind.startswith("vcmp"):
        return mask.reshape(*shape, -1).all(axis=-1)  # a byte has the bits of eight elements
    elif kind not in ("vsel", "vreducev2"):  # these are how a kernel leaves padding out
        return mask.any()
    return marks > 0
