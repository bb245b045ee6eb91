"""The vector instructions: one row each."""

import numpy as _np

from msot_jupyter.hardware.dtypes import BITS as _BITS
from msot_jupyter.ir import arithmetic as _do
from msot_jupyter.ir.arithmetic import wide as _wide
from msot_jupyter.ir.signature import READ_IF_WRITTEN as _IF_WRITTEN
from msot_jupyter.ir.signature import READ_UNTIMED as _UNTIMED
from msot_jupyter.model import shape_rules as _shape
from msot_jupyter.model.instruction import Form as _Form
from msot_jupyter.model.instruction import Takes as _Takes
from msot_jupyter.model.instruction import define as _row

# fmt: off
_UNARY = _Form("x, y", "y, x")
_BINARY = _Form("x, y, z", "z, x, y")
_SORT = _Form("x, y, z", "z, x, y", y_is=_Takes.ANY_DTYPE)
_MERGE = _Form("x, y, z", "z, x, y", y_is=_Takes.ANY_SHAPE)
_SCALAR = _Form("x, y, z", "z, x, scalar(y)", y_use=_UNTIMED, y_is=_Takes.SCALAR)
_SCALAR_MIX = _Form("x, y, z, if_mix=False", "z, x, scalar(y)", "if_mix", _UNTIMED, _Takes.SCALAR)
_BINARY_MIX = _Form("x, y, z, if_mix=False", "z, x, y", "if_mix")
_CONVERT = _Form("x, y, dtype", "y, x", "dtype")
_DEQUANTISE = _Form("x, y, dtype, *, scale=None", "y, x, scalar(scale)", "dtype", _IF_WRITTEN, _Takes.SCALE)
_BINARY_CONVERT = _Form("x, y, z, dtype", "z, x, y", "dtype")
_REDUCE = _Form("x, y, reduce_num", "y, x", "reduce_num")
_BROADCAST = _Form("x, y, broadcast_num", "y, x", "broadcast_num")
_FILL = _Form("x, y, fill_shape", "y, scalar(x)", "fill_shape")
_COMPACT = _Form("x, y, z, reserve_num", "z, x, scalar(y)", "reserve_num", _IF_WRITTEN, _Takes.ANY_DTYPE)
_SHIFT = _Form("x, y, *, shift=None", "y, x, scalar(shift)", y_use=_UNTIMED, y_is=_Takes.SCALAR)
_GATHER = _Form("x, y, *, offsets=None", "y, x, optional(offsets)", y_is=_Takes.ANY_TENSOR)
_SELECT = _Form("x, y, z, *, mask=None", "z, x, y, optional(mask)")


def _each(*dtypes: str) -> dict[str, tuple[str, ...]]:
    return {dtype: (dtype,) for dtype in dtypes}


_FLOATS = _each("FP16", "FP32")
_NUMBERS = _each("FP16", "FP32", "INT16", "INT32")
_NARROW = _each("FP16", "FP32", "INT16")
_INTS = _each("INT16", "INT32", "UINT16", "UINT32")
_BITS16 = _each("INT16", "UINT16")
_UNSIGNED = _each("UINT16", "UINT32")
_QUANTISED = {"FP32": ("FP16",), "FP16": ("INT8",), "INT16": ("INT8",)}
_CONVERSIONS = {
    "FP16": ("FP32", "INT16", "INT32", "INT4", "INT8", "UINT8"), "FP32": ("BF16", "FP16", "INT32", "INT64"),
    "BF16": ("FP32",), "INT4": ("FP16",), "INT8": ("FP16",), "UINT8": ("FP16",), "INT16": ("FP16", "FP32"),
    "INT32": ("FP32",), "INT64": ("FP32",),
}

vabs = _row("vabs", _UNARY, _FLOATS, "y = |x|", _np.abs)
vcopy = _row("vcopy", _UNARY, _INTS, "y = x", _np.positive)
vexp = _row("vexp", _UNARY, _FLOATS, "y = exp(x)", _np.exp)
vln = _row("vln", _UNARY, _FLOATS, "y = ln(x)", _np.log)
vnot = _row("vnot", _UNARY, _BITS16, "y = ~x, bit by bit", _np.invert)
vrec = _row("vrec", _UNARY, _FLOATS, "y = 1 / x", _np.reciprocal)
vrelu = _row("vrelu", _UNARY, _each("FP16", "FP32", "INT32"), "y = max(x, 0)", _do.relu)
vrsqrt = _row("vrsqrt", _UNARY, _FLOATS, "y = 1 / sqrt(x)", lambda x: 1 / _np.sqrt(_wide(x)))
vsqrt = _row("vsqrt", _UNARY, _FLOATS, "y = sqrt(x)", _np.sqrt)
vshl = _row("vshl", _SHIFT, _INTS, "y = x << shift", _do.shifted(_np.left_shift))
vshr = _row("vshr", _SHIFT, _INTS, "y = x >> shift, keeping the sign of a signed x", _do.shifted(_np.right_shift))
vgather = _row("vgather", _GATHER, _UNSIGNED, "y = the elements of x at the byte offsets in `offsets`", _do.gathered, shape_by_y=_shape.gathered, sized_by_output=True)
vgatherb = _row("vgatherb", _GATHER, _UNSIGNED, "y = the 32-byte blocks of x at the byte offsets in `offsets`", _do.gathered_blocks, shape_by_y=_shape.gathered_blocks, sized_by_output=True)
vtranspose = _row("vtranspose", _UNARY, _each(*_BITS), "y = the transpose of the 16 x 16 matrix x", _do.transposed, shape=_shape.one_fractal)

vadd = _row("vadd", _BINARY, _NUMBERS, "z = x + y", _np.add)
vsub = _row("vsub", _BINARY, _NUMBERS, "z = x - y", _np.subtract)
vmul = _row("vmul", _BINARY, _NUMBERS, "z = x * y", _np.multiply)
vdiv = _row("vdiv", _BINARY, _FLOATS, "z = x / y", _np.divide)
vmax = _row("vmax", _BINARY, _NUMBERS, "z = max(x, y)", _np.maximum)
vmin = _row("vmin", _BINARY, _NUMBERS, "z = min(x, y)", _np.minimum)
vand = _row("vand", _BINARY, _BITS16, "z = x & y", _np.bitwise_and)
vor = _row("vor", _BINARY, _BITS16, "z = x | y", _np.bitwise_or)
vaddrelu = _row("vaddrelu", _BINARY, _NARROW, "z = max(x + y, 0)", lambda x, y: _do.relu(x + y))
vsubrelu = _row("vsubrelu", _BINARY, _NARROW, "z = max(x - y, 0)", lambda x, y: _do.relu(x - y))
vaddreluconv = _row("vaddreluconv", _BINARY, _QUANTISED, "z = max(x + y, 0), in a narrower dtype", lambda x, y: _do.relu(_wide(x) + y))
vsubreluconv = _row("vsubreluconv", _BINARY, _QUANTISED, "z = max(x - y, 0), in a narrower dtype", lambda x, y: _do.relu(_wide(x) - y))
vmulconv = _row("vmulconv", _BINARY_CONVERT, {"FP16": ("INT8", "UINT8")}, "z = x * y, as `dtype`", lambda x, y: _wide(x) * y)
vsel = _row("vsel", _SELECT, _FLOATS, "z = x where `mask` is not 0, and y elsewhere", lambda x, y, mask: _np.where(mask != 0, x, y))

vmadd = _row("vmadd", _BINARY, _FLOATS, "z = x * z + y", lambda x, y, z: _wide(x) * z + y, accumulates=True)
vmaddrelu = _row("vmaddrelu", _BINARY, _FLOATS, "z = max(x * z + y, 0)", lambda x, y, z: _do.relu(_wide(x) * z + y), accumulates=True)
vmla = _row("vmla", _BINARY_MIX, _FLOATS, "z = x * y + z; with `if_mix`, z is FP32", lambda x, y, z: _wide(x) * y + z, accumulates=True)
vaxpy = _row("vaxpy", _SCALAR_MIX, _FLOATS, "z = x * y + z, for a scalar y; with `if_mix`, z is FP32", lambda x, y, z: _wide(x) * y + z, accumulates=True)

vadds = _row("vadds", _SCALAR, _NUMBERS, "z = x + y, for a scalar y", _np.add)
vmuls = _row("vmuls", _SCALAR, _NUMBERS, "z = x * y, for a scalar y", _np.multiply)
vmaxs = _row("vmaxs", _SCALAR, _NUMBERS, "z = max(x, y), for a scalar y", _np.maximum)
vmins = _row("vmins", _SCALAR, _NUMBERS, "z = min(x, y), for a scalar y", _np.minimum)
vlrelu = _row("vlrelu", _SCALAR, _FLOATS, "z = x where x >= 0, and x * y elsewhere, for a scalar y", _do.leaky_relu)

vconv = _row("vconv", _CONVERT, _CONVERSIONS, "y = x, as `dtype`", _np.asarray)
vconv_deq = _row("vconv_deq", _DEQUANTISE, {"FP16": ("INT8",), "INT16": ("INT8",), "INT32": ("FP16",)}, "y = x * scale, as `dtype`", lambda x, scale: _wide(x) * scale)
vconv_vdeq = _row("vconv_vdeq", _DEQUANTISE, {"INT16": ("INT8",)}, "y = x * scale, as `dtype`, where `scale` may be a tensor", lambda x, scale: _wide(x) * scale)

vcadd = _row("vcadd", _REDUCE, _FLOATS, "y = the sum of each `reduce_num` elements along the last axis", _do.reduction(_np.add), shape=_shape.reduced)
vcmax = _row("vcmax", _REDUCE, _FLOATS, "y = the greatest of each `reduce_num` elements along the last axis", _do.reduction(_np.maximum), shape=_shape.reduced)
vcmin = _row("vcmin", _REDUCE, _FLOATS, "y = the least of each `reduce_num` elements along the last axis", _do.reduction(_np.minimum), shape=_shape.reduced)
vcgadd = _row("vcgadd", _REDUCE, _FLOATS, "y = the sum of each block of `reduce_num` elements", _do.reduction(_np.add), shape=_shape.reduced)
vcgmax = _row("vcgmax", _REDUCE, _FLOATS, "y = the greatest of each block of `reduce_num` elements", _do.reduction(_np.maximum), shape=_shape.reduced)
vcgmin = _row("vcgmin", _REDUCE, _each("FP16"), "y = the least of each block of `reduce_num` elements", _do.reduction(_np.minimum), shape=_shape.reduced)
vcpadd = _row("vcpadd", _REDUCE, _FLOATS, "y = the sum of each pair of elements, or of each `reduce_num`", _do.reduction(_np.add), shape=_shape.reduced)

vbrcb = _row("vbrcb", _BROADCAST, _UNSIGNED, "y = each element of x, `broadcast_num` times", _np.repeat, shape=_shape.broadcast, sized_by_output=True)
vector_dup = _row("vector_dup", _FILL, _FLOATS | _INTS, "y = the scalar x, filling `fill_shape`", _np.asarray, shape=_shape.filled, sized_by_output=True)
vreduce = _row("vreduce", _COMPACT, _UNSIGNED, "z = the first `reserve_num` elements of x where y is not 0, then zeros", _do.compacted, shape=_shape.reserved)
vreducev2 = _row("vreducev2", _COMPACT, _UNSIGNED, "z = the first `reserve_num` elements of x where y is not 0, then zeros", _do.compacted, shape=_shape.reserved)
vbitsort = _row("vbitsort", _SORT, _each(*_BITS), "z = pairs of a score from x and its index from y, greatest first within each 32", _do.sorted_pairs, shape=_shape.doubled)
vmrgsort = _row("vmrgsort", _MERGE, _FLOATS, "z = the greatest pairs of the sorted lists x and y, as many as x has", _do.merged_pairs)

vcmp = _row("vcmp", _UNARY, _FLOATS, "y = 1 where x == y, else 0", _np.equal, accumulates=True)
vcmp_eq = _row("vcmp_eq", _UNARY, _FLOATS, "y = 1 where x == y, else 0", _np.equal, accumulates=True, family="vcmp")
vcmp_ne = _row("vcmp_ne", _UNARY, _FLOATS, "y = 1 where x != y, else 0", _np.not_equal, accumulates=True, family="vcmp")
vcmp_gt = _row("vcmp_gt", _UNARY, _FLOATS, "y = 1 where x > y, else 0", _np.greater, accumulates=True, family="vcmp")
vcmp_ge = _row("vcmp_ge", _UNARY, _FLOATS, "y = 1 where x >= y, else 0", _np.greater_equal, accumulates=True, family="vcmp")
vcmp_lt = _row("vcmp_lt", _UNARY, _FLOATS, "y = 1 where x < y, else 0", _np.less, accumulates=True, family="vcmp")
vcmp_le = _row("vcmp_le", _UNARY, _FLOATS, "y = 1 where x <= y, else 0", _np.less_equal, accumulates=True, family="vcmp")
vcmpv = _row("vcmpv", _BINARY, _FLOATS, "z = 1 where x == y, else 0", _np.equal)
vcmpv_eq = _row("vcmpv_eq", _BINARY, _FLOATS, "z = 1 where x == y, else 0", _np.equal, family="vcmpv")
vcmpv_ne = _row("vcmpv_ne", _BINARY, _FLOATS, "z = 1 where x != y, else 0", _np.not_equal, family="vcmpv")
vcmpv_gt = _row("vcmpv_gt", _BINARY, _FLOATS, "z = 1 where x > y, else 0", _np.greater, family="vcmpv")
vcmpv_ge = _row("vcmpv_ge", _BINARY, _FLOATS, "z = 1 where x >= y, else 0", _np.greater_equal, family="vcmpv")
vcmpv_lt = _row("vcmpv_lt", _BINARY, _FLOATS, "z = 1 where x < y, else 0", _np.less, family="vcmpv")
vcmpv_le = _row("vcmpv_le", _BINARY, _FLOATS, "z = 1 where x <= y, else 0", _np.less_equal, family="vcmpv")
vcmpvs = _row("vcmpvs", _SCALAR, _FLOATS, "z = 1 where x == y, else 0, for a scalar y", _np.equal)
vcmpvs_eq = _row("vcmpvs_eq", _SCALAR, _FLOATS, "z = 1 where x == y, else 0, for a scalar y", _np.equal, family="vcmpvs")
vcmpvs_ne = _row("vcmpvs_ne", _SCALAR, _FLOATS, "z = 1 where x != y, else 0, for a scalar y", _np.not_equal, family="vcmpvs")
vcmpvs_gt = _row("vcmpvs_gt", _SCALAR, _FLOATS, "z = 1 where x > y, else 0, for a scalar y", _np.greater, family="vcmpvs")
vcmpvs_ge = _row("vcmpvs_ge", _SCALAR, _FLOATS, "z = 1 where x >= y, else 0, for a scalar y", _np.greater_equal, family="vcmpvs")
vcmpvs_lt = _row("vcmpvs_lt", _SCALAR, _FLOATS, "z = 1 where x < y, else 0, for a scalar y", _np.less, family="vcmpvs")
vcmpvs_le = _row("vcmpvs_le", _SCALAR, _FLOATS, "z = 1 where x <= y, else 0, for a scalar y", _np.less_equal, family="vcmpvs")
