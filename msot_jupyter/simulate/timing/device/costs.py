"""What one instruction costs when it has the chip to itself."""

from functools import cache
from math import gcd, isinf
from typing import NamedTuple

from msot_jupyter.hardware import mskpp_costs
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.hardware.core import CUBE_BLOCK, CUBE_MACS_PER_CYCLE, UB_BLOCK_BYTES, VECTOR_BYTES_PER_CYCLE
from msot_jupyter.hardware.device import (
    GB,
    L2_LINE_BYTES,
    TRANSFER_ISSUE_CYCLES,
    VECTOR_ISSUE_CYCLES,
    Parameters,
)
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.instructions import INSTRUCTIONS
from msot_jupyter.ir.operand import Operand
from msot_jupyter.ir.signature import Signature
from msot_jupyter.simulate.timing.mskpp.cycles import vector_curve

_FRACTAL_BYTES = CUBE_BLOCK * UB_BLOCK_BYTES


class Cost(NamedTuple):
    cycles: float  # that it holds its pipe for, if L2 has the data
    # The rest is for transfers to and from GM.
    writes: bool = False
    bytes: float = 0
    traffic: float = 0  # the bytes that it is worth to L2 and HBM, with what its rows waste
    lines: float = 0  # of L2
    tensor_bytes: float = 0  # of the whole tensor in GM
    port: float = 0  # the cycles that its traffic takes to pass the core's port


def cost_of(signature: Signature, chip: ChipSpec, parameters: Parameters) -> Cost:
    out, x, y, _ = signature.operands
    if out is None:
        return Cost(signature.work)
    if signature.unit == "VECTOR" and not signature.path:
        return Cost(_vector_cycles(signature, out, x or out, y, parameters))
    assert x is not None
    if y is not None and signature.unit == "CUBE":
        return Cost(_cube_cycles(x, y) + parameters.cube_issue_cycles)
    path = str(signature.path)
    if "GM" in path:
        return _gm_cost(path, signature.work, out, x, chip, parameters)
    moved = _in_fractals(x) if out.memory in ("L0A", "L0B") else signature.work
    return Cost(moved / _peak(path, chip) + parameters.move_issue_cycles)


def _up(count: int, block: int) -> int:
    return -(-count // block) * block


def _peak(path: str, chip: ChipSpec) -> float:
    """Bytes a cycle."""
    if path in chip.path_gb_per_s:
        return chip.path_gb_per_s[path] * GB / (chip.mhz * 1e6)
    return mskpp_costs.TRANSFERS[path].rate


def _cube_cycles(x: Operand, y: Operand) -> float:
    """The cube works on whole blocks, so a matrix costs as much as the blocks that it touches."""
    dtype = str(x.dtype)
    k = _up(x.shape[1], UB_BLOCK_BYTES * 8 // BITS[dtype])
    macs: int = _up(x.shape[0], CUBE_BLOCK) * k * _up(y.shape[1], CUBE_BLOCK)
    return macs / CUBE_MACS_PER_CYCLE[dtype]


def _in_fractals(matrix: Operand) -> int:
    """The bytes of the 512-byte fractals that hold a matrix."""
    bits = BITS[str(matrix.dtype)]
    if len(matrix.shape) != 2:
        return _up(matrix.elements * bits // 8, _FRACTAL_BYTES)
    rows, columns = matrix.shape
    return _up(rows, CUBE_BLOCK) * _up(-(-columns * bits // 8), UB_BLOCK_BYTES)


def _run(spec: Operand) -> tuple[int, int]:
    """How many elements lie side by side, and a step that the starts of all such runs are multiples of."""
    if not spec.is_view or spec.covers:
        return spec.elements, 0
    run, pitch = 1, 0
    for length, step in zip(reversed(spec.shape), reversed(spec.strides), strict=True):
        stride = step // spec.itemsize
        if length > 1 and not pitch and stride == run:
            run *= length
        elif length > 1:
            pitch = gcd(pitch, stride) or 1
    return run, pitch


def _vector_cycles(
    signature: Signature, out: Operand, x: Operand, y: Operand | None, parameters: Parameters
) -> float:
    """A repeat takes 256 bytes of one row, so a shorter row wastes the rest."""
    row = INSTRUCTIONS[signature.instruction]
    dtype, out_dtype = str(x.dtype), str(out.dtype)
    run, extra = signature.work, 0.0
    if not row.sized_by_output:
        run = min(_run(x)[0], _run(out)[0] if out.elements == x.elements else run)
        if row.name in ("vcadd", "vcmax", "vcmin"):
            run = min(run, signature.options)
        elif y and 1 < y.elements < x.elements:  # y is broadcast, row by row
            run, extra = min(run, x.shape[-1]), parameters.broadcast_cycles
    lanes = VECTOR_BYTES_PER_CYCLE * 8 // max(BITS[dtype], BITS[out_dtype])
    repeats = signature.work / run * (_up(run, lanes) // lanes)
    each = _repeat_cycles(row.family or row.name, dtype, out_dtype, lanes) + extra
    return repeats * each + VECTOR_ISSUE_CYCLES


@cache
def _repeat_cycles(name: str, dtype: str, out_dtype: str, lanes: int) -> float:
    """msKPP's rates were measured on a device, and include the usual bank conflicts."""
    rate = vector_curve(name, dtype, out_dtype).rate
    return 1 if isinf(rate) else max(lanes / rate, 1)


def _gm_cost(path: str, moved: int, out: Operand, x: Operand, chip: ChipSpec, parameters: Parameters) -> Cost:
    gm, local = (out, x) if out.memory == "GM" else (x, out)
    bits = BITS[str(gm.dtype)]
    (run, pitch), (local_run, _) = _run(gm), _run(local)
    if local.memory == "UB" and local_run < run:  # the rows are padded in UB
        run, pitch = local_run, gcd(pitch, local_run)
    traffic, least = float(moved), float(TRANSFER_ISSUE_CYCLES)
    rows = x.elements / run
    if rows > 1:
        # A row that starts off the boundary of its own size, or of a line, straddles one more.
        reach = min(1 << (-(-run * bits // 8) - 1).bit_length(), L2_LINE_BYTES)
        aligned = gcd(pitch * bits // 8, L2_LINE_BYTES)
        traffic += rows * (max(reach - aligned, 0) + parameters.row_bytes)
        realigns = aligned < UB_BLOCK_BYTES and local.memory == "UB"
        least = max(least, rows * (parameters.unaligned_row_cycles if realigns else parameters.row_cycles))
    port = traffic / (_peak(path, chip) * parameters.port_efficiency)
    lines = max(traffic / L2_LINE_BYTES, rows)
    tensor_bytes = gm.storage.size
    return Cost(max(port, least), gm is out, moved, traffic, lines, tensor_bytes, port)
