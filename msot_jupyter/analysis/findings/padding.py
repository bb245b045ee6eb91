"""Whether never-written bytes are only the padding of a short tile, which is computed on and then dropped."""

from typing import Any

import numpy as np

from msot_jupyter.analysis.findings.coverage import covered, element_offsets
from msot_jupyter.model.instruction import INSTRUCTIONS, same_shape
from msot_jupyter.model.program import Program
from msot_jupyter.model.shape_rules import reduced
from msot_jupyter.model.signature import OUT, Signature, X, Y
from msot_jupyter.simulate.accesses import Accesses
from msot_jupyter.simulate.columns import Index, Mask, run_starts

# The bytes are followed one by one, so only this far. Past it they count as used.
_MOST_INSTRUCTIONS, _MOST_BYTES = 4000, 1 << 19
_SHUFFLES = {"vgather", "vgatherb", "vmrgsort"}


def is_padding(program: Program, uses: Accesses, read: int) -> bool:
    """Whether what comes of a core's partly written read is stored, but nothing that comes of the rest."""
    order = np.flatnonzero(uses.row >= uses.row[read])
    order = order[np.argsort(uses.row[order], kind="stable")]
    starts = np.flatnonzero(run_starts(uses.row[order]))[: _MOST_INSTRUCTIONS + 1]
    ends = np.maximum.reduceat(uses.regions.high[0], np.flatnonzero(run_starts(uses.tensor))) // 8 + 1
    if ends.max() > _MOST_BYTES:
        return False
    size = ends.take(run_starts(uses.tensor).cumsum() - 1)
    unknown = {int(uses.tensor[read]): np.ones(size[read], bool)}
    earlier = uses.first[read] + np.flatnonzero(uses.is_write[uses.first[read] : read])
    for write in earlier[
        np.unique([uses.shape[earlier], uses.offset[earlier]], return_index=True, axis=1)[1]
    ]:
        unknown[int(uses.tensor[read])][_bytes(uses, write)] = False

    is_stored = False
    for accesses in np.split(order, starts)[1 : _MOST_INSTRUCTIONS + 1]:
        buffers = uses.tensor[accesses].tolist()
        if unknown.keys().isdisjoint(buffers):
            continue
        inputs = {
            int(uses.slot[at]): unknown[buffer][_bytes(uses, at)].any(axis=-1)
            for at, buffer in zip(accesses, buffers, strict=True)
            if buffer in unknown and not uses.is_write[at]
        }
        writes = accesses[uses.is_write[accesses]]
        if not len(writes):  # it writes to GM
            if any(mask.any() for mask in inputs.values()):
                return False
            is_stored = True
            continue
        place, buffer = _bytes(uses, writes[0]), int(uses.tensor[writes[0]])
        signature = program.signatures[program.signature[uses.row[writes[0]]]]
        result = np.zeros(place.shape[:-1], bool)
        for slot, mask in inputs.items():
            result |= _spread(signature, slot, mask, result.shape)
        unknown.setdefault(buffer, np.zeros(size[writes[0]], bool))[place] = result[..., None]
        if not unknown[buffer].any():
            del unknown[buffer]
    return is_stored


def _bytes(uses: Accesses, at: Any) -> Index:
    """The position of each byte of each element."""
    spec = covered(uses.operands.shapes.specs[uses.shape[at]])
    bits = int(uses.operands.shapes.bits[uses.shape[at]])
    first = (element_offsets(spec.shape, spec.strides) + uses.offset[at]) * bits // 8
    return np.add.outer(first, np.arange(max(bits // 8, 1)))


def _spread(signature: Signature, slot: int, mask: Mask, shape: tuple[int, ...]) -> Any:
    """The elements of a result that depend on the marked ones of an input. All of them, where in doubt."""
    name, row = signature.instruction, INSTRUCTIONS.get(signature.instruction)
    if name == "load":
        mask = mask.swapaxes(-1, -2) if signature.options.transpose else mask
    elif name == "mmad" and slot != OUT:
        if mask.ndim == len(shape) == 2 and slot in (X, Y):
            mask = mask.any(axis=int(slot == X), keepdims=True)
        elif mask.ndim > 1:
            return mask.any()
    elif row and row.shape is reduced and mask.size % np.prod(shape) == 0:
        mask = mask.reshape(*shape, -1).any(axis=-1)
    elif row and (row.shape is not same_shape or name in _SHUFFLES):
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
