"""An instruction of the language before it has its tensors, and what the rules of all of them share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.ir.signature import Operands, Signature
from msot_jupyter.model.spec import Spec


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    """An instruction with its options, ready to take tensors. Interned, so that it hashes by identity."""

    # Takes the options and four Specs. Checks them, and gives the Signature and the output's new Spec.
    rule: Callable[..., tuple[Signature, Spec | None]]
    options: Any = None
    name: str = ""
    accumulates: bool = False  # it reads its output, so it never moves to the next buffer
    fills: bool = False  # it keeps the size that its output was declared with


def require_complete(spec: Spec | None, role: str) -> str:
    """The dtype of an input, which must be fully known."""
    assert spec is not None
    if spec.dtype is None or spec.shape is None or spec.format is None:
        lacks = [
            name
            for name, known in (("dtype", spec.dtype), ("size", spec.shape), ("format", spec.format))
            if known is None
        ]
        raise ModelError(
            f"{role} has no {one_of(lacks)}; declare it in full, as in "
            f'Tensor("{spec.memory}", "FP16", [128], "ND"), '
            "or write it first (an instruction runs only when it is called: vadd(x, y, z)())"
        )
    return spec.dtype


def lowered(out: Spec, x: Spec | None, y: Spec | None = None, z: Spec | None = None) -> Operands:
    return out.operand, x.operand if x else None, y.operand if y else None, z.operand if z else None
