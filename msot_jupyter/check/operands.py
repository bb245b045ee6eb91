"""Operands that no chip could take. They depend on the signature alone, so each is judged once."""

from collections.abc import Iterator
from math import prod

import numpy as np

from msot_jupyter.check.finding import ERROR, WARNING, Fault, Finding, Wording, merged, size_text
from msot_jupyter.errors import one_of
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.hardware.core import UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS, byte_count
from msot_jupyter.ir.conversion_advice import how_to_match
from msot_jupyter.ir.instructions import dtypes_lacking, family, fractal_operation, product_of
from msot_jupyter.ir.operand import Operand
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, READ, READ_UNTIMED, Signature, X, Y, Z

_MEMORY = Fault("memcheck", ERROR, "wrong memory")
_SHAPE = Fault("memcheck", ERROR, "shape mismatch")
_AXES = Fault("memcheck", WARNING, "shape mismatch")
_DTYPE = Fault("memcheck", ERROR, "dtype mismatch")
_UNSUPPORTED = Fault("memcheck", ERROR, "unsupported dtype")
_TOO_LARGE = Fault("memcheck", ERROR, "mmad too large")
_OVERRUN = Fault("memcheck", ERROR, "access past a tensor")

_CUBE_MEMORIES = {X: "L0A", Y: "L0B", Z: "BT"}
# Their y is a list of its own, not an element for each of x.
_UNPAIRED = {"vbitsort", "vgather", "vgatherb", "vmrgsort"}

# A fault, the slot to blame, the problem with {} for that operand's name, and the cure.
Complaint = tuple[Fault, int, str, str]


def operand_findings(program: Program, chip: ChipSpec) -> Iterator[Finding]:
    by_kind: dict[tuple[Fault, int], dict[int, Complaint]] = {}
    for at, signature in enumerate(program.signatures):
        for complaint in _complaints(signature, chip, program.language == "ascendc"):
            by_kind.setdefault(complaint[:2], {})[at] = complaint
    for (fault, slot), complaints in by_kind.items():
        yield from _findings(program, fault, slot, complaints)


def _findings(
    program: Program, fault: Fault, slot: int, complaints: dict[int, Complaint]
) -> Iterator[Finding]:
    rows = np.flatnonzero(np.isin(program.signature, list(complaints)))

    def word(at: int) -> Wording:
        *_, problem, cure = complaints[int(program.signature[rows[at]])]
        name = program.name(int(rows[at]), slot)
        return Wording(problem.replace("{}", name), cure, name)

    return merged(program, fault, word, rows)


def _complaints(signature: Signature, chip: ChipSpec, is_compiled: bool) -> Iterator[Complaint]:
    if signature.path or signature.unit not in ("CUBE", "VECTOR") or (out := signature.operands[OUT]) is None:
        return
    if signature.unit == "CUBE":
        yield from _cube(signature, chip)
    elif not is_compiled:  # in C++, a call's types and its one count keep its operands alike
        yield from _vector(signature)
    yield from _unsupported(signature, chip)
    # A comparison's mask has one bit an element.
    is_mask = family(signature).startswith("vcmp")
    written = byte_count(out.elements, "UINT1" if is_mask else str(out.dtype))
    if signature.room is not None and written > signature.room:
        problem = (
            f"{signature.instruction} writes {size_text(written)} ({out.dtype} {list(out.shape)}) "
            f"to {{}}, which has {size_text(signature.room)}"
        )
        yield _OVERRUN, OUT, problem, f"make the {'slice' if out.is_view else 'tensor'} larger"


def _unsupported(signature: Signature, chip: ChipSpec) -> Iterator[Complaint]:
    """A chip's description overrides the instruction table."""
    name, given = signature.instruction, signature.operands[X] or signature.operands[OUT]
    if name not in chip.dtypes:
        if lacking := dtypes_lacking(signature):
            yield _UNSUPPORTED, OUT, *lacking
    elif given and given.dtype not in chip.dtypes[name]:
        cure = f"it takes {one_of(chip.dtypes[name])}" if chip.dtypes[name] else "use another instruction"
        yield _UNSUPPORTED, OUT, f"{chip.name} has no {name} of {given.dtype}", cure


def _cube(signature: Signature, chip: ChipSpec) -> Iterator[Complaint]:
    for slot, memory in _CUBE_MEMORIES.items():
        if (spec := signature.operands[slot]) and spec.memory != memory and not fractal_operation(signature):
            cure = "sum in L0C, or load a bias into BT" if slot == Z else f"load it into {memory} first"
            yield (
                _MEMORY,
                slot,
                f"mmad takes {{}} from {spec.memory}, which the cube cannot read it from",
                cure,
            )
    _, x, y, bias = signature.operands
    assert x is not None
    assert y is not None
    product = product_of(signature)
    left, right = (
        ((product.m, product.k), (product.k, product.n))
        if fractal_operation(signature)
        else (x.shape, y.shape)
    )
    shapes = f"{list(left)} by {list(right)}"
    if prod(left[2:]) * prod(right[2:]) > 1:
        yield _AXES, X, f"mmad of {shapes} is timed by their first two axes alone", "give it two matrices"
    elif left[1] != right[0]:
        problem = f"mmad of {shapes}: K is {left[1]} in x but {right[0]} in {{}}"
        turned = left[1] == right[1]
        yield _SHAPE, Y, problem, "load y with transpose=True" if turned else "slice both to the same K"
    most, sizes = chip.limits["mmad_size"], {"m": product.m, "k": product.k, "n": product.n}
    if large := [f"{axis} is {size:,}" for axis, size in sizes.items() if size > most]:
        problem = f"mmad of {shapes}: {' and '.join(large)}, but one mmad takes at most {most:,}"
        yield _TOO_LARGE, X, problem, "split it into smaller tiles"
    if bias and bias.elements < product.n:
        problem = f"mmad of {shapes} needs a bias of {product.n} elements, but {{}} has {bias.elements}"
        yield _SHAPE, Z, problem, "load one for each column"


def _vector(signature: Signature) -> Iterator[Complaint]:
    name = signature.instruction
    for slot, (spec, use) in enumerate(zip(signature.operands, signature.uses, strict=True)):
        is_scalar = use == READ_UNTIMED or (slot != OUT and spec is not None and spec.elements == 1)
        is_scale = slot == Y and use != READ and spec is not None and spec.memory == "FB"
        if spec and use and spec.memory != "UB" and not is_scalar and not is_scale:
            cure = "write to UB, then store with load" if slot == OUT else "load it into UB first"
            yield (
                _MEMORY,
                slot,
                f"{name} has {{}} in {spec.memory}, but the vector unit reaches only UB",
                cure,
            )
    _, x, y, _ = signature.operands
    if x and y and signature.uses[Y] == READ and name not in _UNPAIRED:
        if x.dtype != y.dtype:
            yield (
                _DTYPE,
                Y,
                f"{name} takes {x.dtype} in x, but {{}} is {y.dtype}",
                how_to_match(x.dtype, y.dtype),
            )
        if not _spreads(y, x):
            problem = f"{name} takes {list(x.shape)} in x, but {{}} is {list(y.shape)}"
            swap = _spreads(x, y)
            yield _SHAPE, Y, problem, "give the larger operand first" if swap else "slice both to one size"


def _spreads(y: Operand, x: Operand) -> bool:
    """Whether y has an element for each of x: the same count, a broadcast, or a value or a block a row."""
    rows = x.elements // x.shape[-1] if x.shape else 1
    block = UB_BLOCK_BYTES * 8 // BITS[str(y.dtype)]
    if y.elements in (1, x.elements) or y.shape == x.shape[: len(y.shape)]:
        return True
    if len(x.shape) > 1 and y.elements == rows * block and y.shape[-1] in (block, y.elements):
        return True
    lengths = zip(y.shape[::-1], (*x.shape[::-1], *[1] * len(y.shape)), strict=False)
    return all(own in (1, wanted) for own, wanted in lengths)
