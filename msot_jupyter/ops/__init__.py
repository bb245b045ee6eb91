"""Ready models of common operators. Each gives a Profile; `ops.kernels` has the kernels behind them."""

from msot_jupyter.ops import kernels
from msot_jupyter.ops.cann.described import Described
from msot_jupyter.ops.cann.operator_types import OPERATOR_TYPES, predict
from msot_jupyter.ops.layers import add_rms_norm, cast, elementwise, gather, reduce, rope, transpose
from msot_jupyter.ops.matrices import attention, matmul
from msot_jupyter.ops.stacks import (
    attention_grad,
    batch_matmul,
    grouped_matmul,
    paged_attention,
    quant_matmul,
)
from msot_jupyter.ops.vectors import (
    add,
    div,
    gelu,
    layer_norm,
    maximum,
    mul,
    relu,
    rms_norm,
    sigmoid,
    softmax,
    sub,
    swiglu,
)

__all__ = [
    "OPERATOR_TYPES",
    "Described",
    "add",
    "add_rms_norm",
    "attention",
    "attention_grad",
    "batch_matmul",
    "cast",
    "div",
    "elementwise",
    "gather",
    "gelu",
    "grouped_matmul",
    "kernels",
    "layer_norm",
    "matmul",
    "maximum",
    "mul",
    "paged_attention",
    "predict",
    "quant_matmul",
    "reduce",
    "relu",
    "rms_norm",
    "rope",
    "sigmoid",
    "softmax",
    "sub",
    "swiglu",
    "transpose",
]
