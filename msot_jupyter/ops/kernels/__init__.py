"""The kernels behind the ready models. Launch one on arrays, as in `kernels.add[8](x, y, z)`."""

from msot_jupyter.ops.kernels.cube import matmul
from msot_jupyter.ops.kernels.elementwise import add, div, gelu, maximum, mul, relu, sigmoid, sub
from msot_jupyter.ops.kernels.flash_attention import attention
from msot_jupyter.ops.kernels.rowwise import layer_norm, rms_norm, softmax, swiglu

__all__ = [
    "add",
    "attention",
    "div",
    "gelu",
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
