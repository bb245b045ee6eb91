"""Ready models of common operators. Each gives a Profile; `ops.kernels` has the kernels behind them."""

from msot_jupyter.ops import kernels
from msot_jupyter.ops.matrices import attention, matmul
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
    "add",
    "attention",
    "div",
    "gelu",
    "kernels",
    "layer_norm",
    "matmul",
    "maximum",
    "mul",
    "relu",
    "rms_norm",
    "sigmoid",
    "softmax",
    "sub",
    "swiglu",
]
