"""What the cube core issues for a Matmul: loads into L1, a product of two blocks, and a store of a sum."""

from math import prod
from typing import Any

import numpy as np

from msot_jupyter.ascendc.bridge import answers
from msot_jupyter.ascendc.calls.meetings import hand_over
from msot_jupyter.ascendc.declarations import call
from msot_jupyter.ascendc.diagnostics import OURS_TO_ADD
from msot_jupyter.ascendc.lowering import Fault, Pointer, View, issue, move, notice
from msot_jupyter.ascendc.matmul.matrices import Matrix, transfer
from msot_jupyter.errors import ModelError
from msot_jupyter.hardware.core import CUBE_BLOCK
from msot_jupyter.ir.instructions import ATOMICS, FIXP_SCALES
from msot_jupyter.ir.signature import READ, READ_IF_WRITTEN, WRITE, Signature, barrier

# By the page of Mmad, two in a row need a barrier if their sum has fewer fractals than this.
_FRACTALS_IN_FLIGHT = 10


@call("template <class M> void MsotMatmul(const M& target, const M& source)")
def load(target: Any, source: Any) -> None:
    transfer(Matrix.of(target), Matrix.of(source))


@call(
    """template <class M, class P> void MsotMatmul(const M& total, const M& a, const M& b, const M& bias,
    const P& a2, const P& b2, const P& bias2, bool is_loading, bool starts)"""
)
def multiply(
    total: Any,
    a: Any,
    b: Any,
    bias: Any,
    a2: Pointer,
    b2: Pointer,
    bias2: Pointer,
    is_loading: int,
    starts: int,
) -> None:
    """`a`, `b` and `bias` are in L1, where MTE2 may still be loading them. `bias` may have no columns."""
    if is_loading:
        hand_over("MTE2", "MTE1")
    x, y = _into_l0(a2, Matrix.of(a)), _into_l0(b2, Matrix.of(b))
    addend = bias2.first(bias.columns) if bias.columns else None
    if addend:
        move(addend, bias.start.first(bias.columns))
    hand_over("MTE1", "CUBE")

    sums = Matrix.of(total)
    if sums.strip:  # the cube writes whole fractals, whatever L0B holds past the last column
        sums = sums._replace(columns=-(-sums.columns // CUBE_BLOCK) * CUBE_BLOCK)
        y = y._replace(shape=(y.shape[0], sums.columns))
        addend = addend and bias2.first(sums.columns)
    read = READ if sums.columns == total.columns else READ_IF_WRITTEN
    uses = (WRITE if starts else WRITE | READ, READ, read, read if addend else 0)
    signature = Signature("mmad", "MMAD", "CUBE", bool(starts), uses=uses, work=prod(x.shape) * y.shape[1])
    issue(signature, sums.part(0, sums.columns, sums.strip or sums.columns), x, y, addend)
    if (sums.rows // CUBE_BLOCK) * (sums.columns // CUBE_BLOCK) < _FRACTALS_IN_FLIGHT:
        issue(barrier("CUBE"))


def _into_l0(start: Pointer, block: Matrix) -> View:
    loaded = block.dense_at(start)
    transfer(loaded, block)
    return loaded.as_multiplied()


@call(
    """template <class M, class P> void MsotMatmul(const M& target, const M& total, const M& scales,
    const P& table, bool has_scale, uint64_t scale, int atomic)"""
)
def store(
    target: Any, total: Any, scales: Any, table: Pointer, has_scale: int, scale: int, atomic: int
) -> None:
    """`scales` is in L1, and goes to `table` in FB. If it has no columns, `scale` is for them all."""
    if not 0 <= atomic <= len(ATOMICS):
        raise ModelError(f"Matmul takes an enAtomic of 0 to {len(ATOMICS)}, not {atomic}", [])
    options: dict[str, Any] = {"atomic": (None, *ATOMICS)[atomic]}
    if scales.columns:
        hand_over("MTE2", "FIXP")
        move(table.first(scales.columns), scales.start.first(scales.columns))
        issue(barrier("FIXP"))
        options["scales"] = table
    elif has_scale:
        options["scale"] = np.uint64(scale)
    elif target.start.dtype in FIXP_SCALES[total.start.dtype]:
        raise ModelError(
            f"Matmul needs a scale to turn its {total.start.dtype} sums into {target.start.dtype}; "
            "call SetQuantScalar or SetQuantVector first",
            [],
        )
    hand_over("CUBE", "FIXP")
    transfer(Matrix.of(target), Matrix.of(total), **options)
    issue(barrier("FIXP"))  # the next tile may go to the same place


@call("void MsotMatmul(const char* kind, const char* problem, const char* cure)")
def warn(kind: str, problem: str, cure: str) -> None:
    notice(Fault("memcheck", "warning", kind, problem, cure))


@answers("matmul_refuses")
def refuse(_: object, problem: str) -> None:
    raise ModelError(problem, [])


@answers("matmul_lacks")
def lack(_: object, form: str) -> None:
    raise ModelError(f"Matmul {form} cannot run here. If Atlas A2 has it, {OURS_TO_ADD}", [])
