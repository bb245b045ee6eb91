"""The kernels behind the ready models. Launch one on arrays, as in `kernels.add[8](x, y, z)`."""

from msot_jupyter.ops.kernels.attention_backward import attention_grad
from msot_jupyter.ops.kernels.cube import matmul
from msot_jupyter.ops.kernels.elementwise import add, div, gelu, maximum, mul, relu, sigmoid, sub
from msot_jupyter.ops.kernels.flash_attention import attention
from msot_jupyter.ops.kernels.fusion import fused, swiglu_grad
from msot_jupyter.ops.kernels.moving import concat, crop, gather, scatter_add, transpose
from msot_jupyter.ops.kernels.paging import paged_attention
from msot_jupyter.ops.kernels.products import batch_matmul, grouped_matmul
from msot_jupyter.ops.kernels.rowwise import layer_norm, rms_norm, softmax, swiglu

__all__ = [
    "add",
    "attention",
    "attention_grad",
    "batch_matmul",
    "concat",
    "crop",
    "div",
    "fused",
    "gather",
    "gelu",
    "grouped_matmul",
    "layer_norm",
    "matmul",
    "maximum",
    "mul",
    "paged_attention",
    "relu",
    "rms_norm",
    "scatter_add",
    "sigmoid",
    "softmax",
    "sub",
    "swiglu",
    "swiglu_grad",
    "transpose",
]
