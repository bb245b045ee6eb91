"""The instruction table. Every front end issues these rows. The dtypes are those of Atlas A2 and A3."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.errors import one_of
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir import arithmetic as do
from msot_jupyter.ir.arithmetic import wide
from msot_jupyter.ir.forms import Form, Instruction, Result, Takes
from msot_jupyter.ir.fractals import FractalOperation, Product
from msot_jupyter.ir.layout_instructions import LAYOUT_ROWS
from msot_jupyter.ir.signature import READ_IF_WRITTEN, READ_UNTIMED, Signature

# fmt: off
_UNARY = Form("x, y", "y, x")
_BINARY = Form("x, y, z", "z, x, y")
_SORT = Form("x, y, z", "z, x, y", y_is=Takes.ANY_DTYPE)
_MERGE = Form("x, y, z", "z, x, y", y_is=Takes.ANY_SHAPE)
_SCALAR = Form("x, y, z", "z, x, scalar(y)", y_use=READ_UNTIMED, y_is=Takes.SCALAR)
_SCALAR_MIX = Form("x, y, z, if_mix=False", "z, x, scalar(y)", "if_mix", READ_UNTIMED, Takes.SCALAR)
_BINARY_MIX = Form("x, y, z, if_mix=False", "z, x, y", "if_mix")
_CONVERT = Form("x, y, dtype, *, rounding=None", "y, x", "rounding", converts=True)
_DEQUANTISE = Form("x, y, dtype, *, scale=None, offset=0", "y, x, scalar(scale)", "offset", READ_IF_WRITTEN, Takes.SCALE, converts=True)
_BINARY_CONVERT = Form("x, y, z, dtype", "z, x, y", converts=True)
_REDUCE = Form("x, y, reduce_num", "y, x", "reduce_num")
_BROADCAST = Form("x, y, broadcast_num", "y, x", "broadcast_num")
_FILL = Form("x, y, fill_shape", "y, scalar(x)", "fill_shape")
_COMPACT = Form("x, y, z, reserve_num", "z, x, scalar(y)", "reserve_num", READ_IF_WRITTEN, Takes.ANY_DTYPE)
_SHIFT = Form("x, y, *, shift=None", "y, x, scalar(shift)", y_use=READ_UNTIMED, y_is=Takes.SCALAR)
_ROUNDED_SHIFT = Form("x, y, *, shift=None, rounds=False", "y, x, scalar(shift)", "rounds", READ_UNTIMED, Takes.SCALAR)
_GATHER = Form("x, y, *, offsets=None", "y, x, optional(offsets)", y_is=Takes.ANY_TENSOR)
_SELECT = Form("x, y, z, *, mask=None", "z, x, y, optional(mask)")


def _each(*dtypes: str) -> dict[str, tuple[str, ...]]:
    return {dtype: (dtype,) for dtype in dtypes}


_FLOATS = _each("FP16", "FP32")
_NUMBERS = _each("FP16", "FP32", "INT16", "INT32")
_NARROW = _each("FP16", "FP32", "INT16")
_INTS = _each("INT16", "INT32", "UINT16", "UINT32")
_BITS16 = _each("INT16", "UINT16")
_UNSIGNED = _each("UINT16", "UINT32")
_MOVED = _each("FP16", "BF16", "FP32") | _INTS
_EQUATED = _FLOATS | _each("INT32")
_MIXED = {"FP16": ("FP16", "FP32"), "FP32": ("FP32",)}
_QUANTISED = {"FP32": ("FP16",), "FP16": ("INT8",), "INT16": ("INT8",)}

# vconv's rounding modes, from each dtype to each other. "none" is Ascend C's CAST_NONE, which rounds as "rint".
_EXACT, _DIRECTED = ("none",), ("rint", "floor", "ceil", "round", "trunc")
_EITHER = (*_EXACT, *_DIRECTED)
ROUNDINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "FP16": {"FP32": _EXACT, "INT16": _DIRECTED, "INT32": _DIRECTED, "INT4": _EITHER, "INT8": _EITHER, "UINT8": _EITHER},
    "BF16": {"FP32": _EXACT, "INT32": _DIRECTED},
    "FP32": {"BF16": _DIRECTED, "FP16": (*_EITHER, "odd"), "FP32": _DIRECTED, "INT16": _DIRECTED, "INT32": _DIRECTED, "INT64": _DIRECTED},
    "INT4": {"FP16": _EXACT},
    "INT8": {"FP16": _EXACT},
    "UINT8": {"FP16": _EXACT},
    "INT16": {"FP16": _EITHER, "FP32": _EXACT},
    "INT32": {"FP32": _EITHER, "INT16": _EXACT, "INT64": _EXACT},
    "INT64": {"FP32": _EITHER, "INT32": _EXACT},
}
_CONVERSIONS = {dtype: tuple(outputs) for dtype, outputs in ROUNDINGS.items()}

_VECTOR = [
    Instruction("vabs", _UNARY, _FLOATS, "y = |x|", np.abs),
    Instruction("vcopy", _UNARY, _MOVED, "y = x", np.asarray, moves_bits=True),
    Instruction("vexp", _UNARY, _FLOATS, "y = exp(x)", np.exp),
    Instruction("vln", _UNARY, _FLOATS, "y = ln(x)", np.log),
    Instruction("vnot", _UNARY, _BITS16, "y = ~x, bit by bit", np.invert, moves_bits=True),
    Instruction("vrec", _UNARY, _FLOATS, "y = 1 / x", np.reciprocal),
    Instruction("vrelu", _UNARY, _each("FP16", "FP32", "INT32"), "y = max(x, 0)", do.relu),
    Instruction("vrsqrt", _UNARY, _FLOATS, "y = 1 / sqrt(x)", lambda x: 1 / np.sqrt(wide(x))),
    Instruction("vsqrt", _UNARY, _FLOATS, "y = sqrt(x)", np.sqrt),
    Instruction("vshl", _SHIFT, _INTS, "y = x << shift, keeping the sign bit of a signed x", do.shifted_left),
    Instruction("vshr", _ROUNDED_SHIFT, _INTS, "y = x >> shift, keeping the sign of a signed x; with `rounds`, a signed x adds the last bit shifted out", do.shifted_right),
    Instruction("vgather", _GATHER, _MOVED, "y = the elements of x at the byte offsets in `offsets`", do.gathered, Result.GATHERED, moves_bits=True),
    Instruction("vgatherb", _GATHER, _UNSIGNED, "y = the 32-byte blocks of x at the byte offsets in `offsets`", do.gathered_blocks, Result.GATHERED_BLOCKS, moves_bits=True),
    Instruction("vtranspose", _UNARY, _each("FP16") | _BITS16, "y = the transpose of the 16 x 16 matrix x", do.transposed, Result.TRANSPOSED, _each(*BITS)),

    Instruction("vadd", _BINARY, _NUMBERS, "z = x + y", np.add),
    Instruction("vsub", _BINARY, _NUMBERS, "z = x - y", np.subtract),
    Instruction("vmul", _BINARY, _NUMBERS, "z = x * y", np.multiply),
    Instruction("vdiv", _BINARY, _FLOATS, "z = x / y", np.divide),
    Instruction("vmax", _BINARY, _NUMBERS, "z = max(x, y)", do.greater),
    Instruction("vmin", _BINARY, _NUMBERS, "z = min(x, y)", do.lesser),
    Instruction("vand", _BINARY, _BITS16, "z = x & y", np.bitwise_and, moves_bits=True),
    Instruction("vor", _BINARY, _BITS16, "z = x | y", np.bitwise_or, moves_bits=True),
    Instruction("vaddrelu", _BINARY, _NARROW, "z = max(x + y, 0)", lambda x, y: do.relu(x + y)),
    Instruction("vsubrelu", _BINARY, _NARROW, "z = max(x - y, 0)", lambda x, y: do.relu(x - y)),
    Instruction("vaddreluconv", _BINARY, _QUANTISED, "z = max(x + y, 0), in a narrower dtype", lambda x, y: do.relu(wide(x) + y)),
    Instruction("vsubreluconv", _BINARY, _QUANTISED, "z = max(x - y, 0), in a narrower dtype", lambda x, y: do.relu(wide(x) - y)),
    Instruction("vmulconv", _BINARY_CONVERT, {"FP16": ("INT8", "UINT8")}, "z = x * y, as `dtype`", lambda x, y, _: wide(x) * y),
    Instruction("vsel", _SELECT, _FLOATS, "z = x where `mask` is not 0, and y elsewhere", lambda x, y, mask: np.where(mask != 0, x, y), moves_bits=True),

    Instruction("vmadd", _BINARY, _FLOATS, "z = x * z + y", lambda x, y, z: do.multiply_add(x, z, y), accumulates=True),
    Instruction("vmaddrelu", _BINARY, _FLOATS, "z = max(x * z + y, 0)", lambda x, y, z: do.relu(do.multiply_add(x, z, y)), accumulates=True),
    Instruction("vmla", _BINARY_MIX, _MIXED, "z = x * y + z; with `if_mix`, z is FP32", lambda x, y, z, _: do.multiply_add(x, y, z), accumulates=True),
    Instruction("vaxpy", _SCALAR_MIX, _MIXED, "z = x * y + z, for a scalar y; with `if_mix`, z is FP32", lambda x, y, z, _: do.multiply_add(x, y, z), accumulates=True),

    Instruction("vadds", _SCALAR, _NUMBERS, "z = x + y, for a scalar y", np.add),
    Instruction("vmuls", _SCALAR, _NUMBERS, "z = x * y, for a scalar y", np.multiply),
    Instruction("vmaxs", _SCALAR, _NUMBERS, "z = max(x, y), for a scalar y", do.greater),
    Instruction("vmins", _SCALAR, _NUMBERS, "z = min(x, y), for a scalar y", do.lesser),
    Instruction("vlrelu", _SCALAR, _FLOATS, "z = x where x >= 0, and x * y elsewhere, for a scalar y", do.leaky_relu),

    Instruction("vconv", _CONVERT, _CONVERSIONS, "y = x, as `dtype`; from FP32 to FP32, rounded to a whole number", do.converted),
    Instruction("vconv_deq", _DEQUANTISE, {"INT16": ("INT8", "UINT8"), "INT32": ("FP16",)}, "y = x * scale + offset, as `dtype`", do.dequantised, mskpp_dtypes={"FP16": ("INT8",)}),
    Instruction("vconv_vdeq", _DEQUANTISE, {"INT16": ("INT8", "UINT8")}, "y = x * scale + offset, as `dtype`, where `scale` may be a tensor", do.dequantised),

    Instruction("vcadd", _REDUCE, _FLOATS, "y = the sum of each `reduce_num` elements along the last axis", do.reduction(do.tree_sum), Result.REDUCED),
    Instruction("vcmax", _REDUCE, _FLOATS, "y = the greatest of each `reduce_num` elements along the last axis", do.reduction(do.greatest), Result.REDUCED),
    Instruction("vcmin", _REDUCE, _FLOATS, "y = the least of each `reduce_num` elements along the last axis", do.reduction(do.least), Result.REDUCED),
    Instruction("vcgadd", _REDUCE, _FLOATS, "y = the sum of each block of `reduce_num` elements", do.reduction(do.tree_sum), Result.REDUCED),
    Instruction("vcgmax", _REDUCE, _FLOATS, "y = the greatest of each block of `reduce_num` elements", do.reduction(do.greatest), Result.REDUCED),
    Instruction("vcgmin", _REDUCE, _FLOATS, "y = the least of each block of `reduce_num` elements", do.reduction(do.least), Result.REDUCED),
    Instruction("vcpadd", _REDUCE, _FLOATS, "y = the sum of each pair of elements, or of each `reduce_num`", do.reduction(do.tree_sum), Result.REDUCED),

    Instruction("vbrcb", _BROADCAST, _MOVED, "y = each element of x, `broadcast_num` times", np.repeat, Result.REPEATED, moves_bits=True),
    Instruction("vector_dup", _FILL, _MOVED, "y = the scalar x, filling `fill_shape`", np.asarray, Result.FILLED),
    Instruction("vreduce", _COMPACT, _MOVED, "z = the first `reserve_num` elements of x where y is not 0, then zeros", do.compacted, Result.COMPACTED, moves_bits=True),
    Instruction("vreducev2", _COMPACT, _MOVED, "z = the first `reserve_num` elements of x where y is not 0, then zeros", do.compacted, Result.COMPACTED, moves_bits=True),
    Instruction("vbitsort", _SORT, _FLOATS, "z = 8-byte records of a score from x and its UINT32 index from y, greatest first within each 32", do.sorted_records, Result.SORTED, _each(*BITS)),
    Instruction("vmrgsort", _MERGE, _FLOATS, "z = the greatest records of the sorted lists x and y, as many as x has", lambda x, y: do.merged_records(x, y)[..., : x.shape[-1]], Result.MERGED),

    Instruction("vcmp", _UNARY, _FLOATS, "y = 1 where x == y, else 0", np.equal, accumulates=True),
    Instruction("vcmp_eq", _UNARY, _FLOATS, "y = 1 where x == y, else 0", np.equal, accumulates=True, family="vcmp"),
    Instruction("vcmp_ne", _UNARY, _FLOATS, "y = 1 where x != y, else 0", do.differs, accumulates=True, family="vcmp"),
    Instruction("vcmp_gt", _UNARY, _FLOATS, "y = 1 where x > y, else 0", np.greater, accumulates=True, family="vcmp"),
    Instruction("vcmp_ge", _UNARY, _FLOATS, "y = 1 where x >= y, else 0", np.greater_equal, accumulates=True, family="vcmp"),
    Instruction("vcmp_lt", _UNARY, _FLOATS, "y = 1 where x < y, else 0", np.less, accumulates=True, family="vcmp"),
    Instruction("vcmp_le", _UNARY, _FLOATS, "y = 1 where x <= y, else 0", np.less_equal, accumulates=True, family="vcmp"),
    Instruction("vcmpv", _BINARY, _EQUATED, "z = 1 where x == y, else 0", np.equal),
    Instruction("vcmpv_eq", _BINARY, _EQUATED, "z = 1 where x == y, else 0", np.equal, family="vcmpv"),
    Instruction("vcmpv_ne", _BINARY, _FLOATS, "z = 1 where x != y, else 0", do.differs, family="vcmpv"),
    Instruction("vcmpv_gt", _BINARY, _FLOATS, "z = 1 where x > y, else 0", np.greater, family="vcmpv"),
    Instruction("vcmpv_ge", _BINARY, _FLOATS, "z = 1 where x >= y, else 0", np.greater_equal, family="vcmpv"),
    Instruction("vcmpv_lt", _BINARY, _FLOATS, "z = 1 where x < y, else 0", np.less, family="vcmpv"),
    Instruction("vcmpv_le", _BINARY, _FLOATS, "z = 1 where x <= y, else 0", np.less_equal, family="vcmpv"),
    Instruction("vcmpvs", _SCALAR, _EQUATED, "z = 1 where x == y, else 0, for a scalar y", np.equal),
    Instruction("vcmpvs_eq", _SCALAR, _EQUATED, "z = 1 where x == y, else 0, for a scalar y", np.equal, family="vcmpvs"),
    Instruction("vcmpvs_ne", _SCALAR, _FLOATS, "z = 1 where x != y, else 0, for a scalar y", do.differs, family="vcmpvs"),
    Instruction("vcmpvs_gt", _SCALAR, _FLOATS, "z = 1 where x > y, else 0, for a scalar y", np.greater, family="vcmpvs"),
    Instruction("vcmpvs_ge", _SCALAR, _FLOATS, "z = 1 where x >= y, else 0, for a scalar y", np.greater_equal, family="vcmpvs"),
    Instruction("vcmpvs_lt", _SCALAR, _FLOATS, "z = 1 where x < y, else 0, for a scalar y", np.less, family="vcmpvs"),
    Instruction("vcmpvs_le", _SCALAR, _FLOATS, "z = 1 where x <= y, else 0, for a scalar y", np.less_equal, family="vcmpvs"),
]
# fmt: on

INSTRUCTIONS = {row.name: row for row in (*_VECTOR, *LAYOUT_ROWS)}

# For the dtypes of mmad's x and y, those that their sum may have. The first is the default.
MMAD_DTYPES = {
    ("FP16", "FP16"): ("FP32",),
    ("BF16", "BF16"): ("FP32",),
    ("FP32", "FP32"): ("FP32",),
    ("INT8", "INT8"): ("INT32",),
    ("INT4", "INT4"): ("INT32",),
}
MMAD_MSKPP_DTYPES = {
    ("FP16", "FP16"): ("FP16",),
    ("UINT8", "UINT8"): ("UINT32",),
    ("UINT8", "INT8"): ("INT32",),
    ("FP16", "UINT2"): ("FP16",),
}

# What FIXP can turn a sum into, on its way out of L0C: by rounding alone, and with a scale.
FIXP_ROUNDS = {"FP32": ("FP16", "BF16")}
FIXP_SCALES = {"FP32": ("INT8", "UINT8"), "INT32": ("FP16", "INT8", "UINT8")}

# What a store can do with the data already in GM, as after Ascend C's SetAtomicAdd, -Max and -Min.
ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}
ATOMIC_DTYPES = ("FP16", "BF16", "FP32", "INT8", "INT16", "INT32")


class Padding(NamedTuple):
    """For a transfer whose rows are longer in its destination."""

    left: int  # elements before the data
    bits: int | None  # of the value to pad with; None for the row's first element


class LoadOptions(NamedTuple):
    """The options of every transfer's Signature."""

    repeat: int = 1
    transpose: bool = False
    signals: bool = False  # slots Y and Z hold set_value and expect_value, or -1
    atomic: str | None = None  # one of ATOMICS
    converts: bool = False  # the format changes on the way
    bypasses_l2: bool = False
    scale: float | None = None  # FIXP's, for every column. One for each column is a tensor, in slot Y
    padding: Padding | None = None
    operation: FractalOperation | None = None  # what it does, if that is more than a copy


def fractal_operation(signature: Signature) -> FractalOperation | None:
    options = signature.options
    found = options.operation if isinstance(options, LoadOptions) else options
    return found if isinstance(found, FractalOperation) else None


def product_of(signature: Signature) -> Product:
    """The sizes and the dtype of an mmad, whatever the layout of its operands."""
    if isinstance(signature.options, Product):
        return signature.options
    _, x, y, bias = signature.operands
    assert x is not None
    assert y is not None
    return Product(x.shape[0], x.shape[1], y.shape[1], x.dtype, not (signature.options or bias))


def is_atomic(signature: Signature) -> bool:
    return signature.instruction == "load" and signature.options.atomic is not None


def family(signature: Signature) -> str:
    """The instruction whose cost it has: vcmp for vcmp_eq, and for most its own."""
    row = INSTRUCTIONS.get(signature.instruction)
    return (row and row.family) or signature.instruction


def dtypes_lacking(signature: Signature) -> tuple[str, str] | None:
    """If the chip lacks an instruction's dtypes or rounding: the problem and its cure, in words."""
    name, (out, x, y, _) = signature.instruction, signature.operands
    if out and x and y and name == "mmad":
        inputs = ("INT4", "INT4") if product_of(signature).dtype == "INT4" != x.dtype else (x.dtype, y.dtype)
        if out.dtype in MMAD_DTYPES.get(inputs, ()):
            return None
        known = one_of(f"{dtype} in {sums[0]}" for (dtype, _), sums in MMAD_DTYPES.items())
        return f"the chip has no mmad of {x.dtype} by {y.dtype} in {out.dtype}", f"sum {known}"
    row, dtype = INSTRUCTIONS.get(name), out and (x or out).dtype
    if row is None or out is None or not row.dtypes:
        return None
    if out.dtype not in row.dtypes.get(str(dtype), ()):
        dtypes = dtype if dtype == out.dtype else f"{dtype} to {out.dtype}"
        return f"the chip has no {name} of {dtypes}", f"it takes {row.takes}"
    if name == "vconv" and signature.options not in (None, *(modes := ROUNDINGS[str(dtype)][out.dtype])):
        problem = f"the chip has no vconv of {dtype} to {out.dtype} with rounding {signature.options!r}"
        return problem, f"use {one_of(map(repr, modes))}"
    if name == "vbitsort" and y and BITS[y.dtype] != 32:
        return f"the chip has no vbitsort with indices in {y.dtype}", "give them in UINT32"
    return None
