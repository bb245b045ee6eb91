"""Everything about an issued instruction that does not depend on where its operands lie."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.model.spec import Spec
from msot_jupyter.trace import Role

# How an instruction uses an operand. They combine as bits.
WRITE = 1
READ = 2  # waits for the data, which must exist
READ_IF_WRITTEN = 4  # waits for the data if there is any; msKPP does not know of these reads
READ_UNTIMED = 8  # a scalar
ANY_READ = READ | READ_IF_WRITTEN

# The operand slots of every instruction.
OUT, X, Y, Z = range(4)

Operands = tuple[Spec | None, Spec | None, Spec | None, Spec | None]


class Signature(NamedTuple):
    instruction: str  # "load", "mmad", "vadd", "set_flag", ...
    name: str  # in traces: MOV-GM_TO_UB, VADD
    unit: str
    options: Any = None  # the arguments that are neither tensors nor scalars
    # The elements written and read. A slot without a Spec may hold a number in place of an address.
    operands: Operands = (None, None, None, None)
    uses: tuple[int, int, int, int] = (0, 0, 0, 0)
    work: int = 1  # bytes moved, elements, multiply-adds or cycles; with none, nothing is issued
    role: Role = Role.WORK
    path: str | None = None
    room: int | None = None  # bytes of the output as declared or sliced, where that is known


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
