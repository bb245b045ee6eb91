"""Reads the launches of the operators that use the cube."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from msot_jupyter import Profile
from msot_jupyter.hardware.core import CUBE_BLOCK
from msot_jupyter.ops import matrices, stacks
from msot_jupyter.ops.cann.described import Call, Described, Reader, require
from msot_jupyter.tiling import ceil_align

CAUSAL_MASK = (2048, 2048)  # CANN's stand-in for a causal mask of any size
MOST_HEADS = 256


def _sides(matrix: Described) -> tuple[int, int]:
    """Its rows and columns. In FRACTAL_NZ those are padded to whole blocks."""
    if matrix.format == "FRACTAL_NZ" and len(matrix.shape) >= 4:
        across, down, height, width = matrix.shape[-4:]
        return down * height, across * width
    require(matrix.format == "ND" and len(matrix.shape) >= 2)
    return matrix.shape[-2], matrix.shape[-1]


def _stacked(matrix: Described) -> int:
    require(matrix.elements)
    return matrix.elements // prod(_sides(matrix))


def _product(a: Described, b: Described, c: Described) -> tuple[int, int, int, bool, bool]:
    """m, n, k, and whether a and b are stored turned. Those are attributes, so the shapes must tell them."""
    block = 1 if a.format == b.format == c.format == "ND" else 2 * CUBE_BLOCK
    m, n = _sides(c)
    fitting = []
    for turns_a, turns_b in product((False, True), (True, False)):
        (rows, k), (depth, columns) = _sides(a)[:: -1 if turns_a else 1], _sides(b)[:: -1 if turns_b else 1]
        if all(
            ceil_align(x, block) == ceil_align(y, block) for x, y in ((rows, m), (k, depth), (columns, n))
        ):
            fitting.append((m, n, min(k, depth), turns_a, turns_b))
    require(fitting and a.dtype == b.dtype)
    return fitting[0]


def _result_dtype(a: Described, c: Described) -> str:
    """A quantised product that ends in BF16 moves as many bytes as one that ends in FP16."""
    return "FP16" if (a.dtype, c.dtype) == ("INT8", "BF16") else c.dtype


def matmul(call: Call) -> Profile:
    """A bias is too small to count."""
    a, b, c = call.first(2)
    m, n, k, turns_a, turns_b = _product(a, b, c)
    batch = _stacked(c)
    require(_stacked(a) == batch and _stacked(b) in (1, batch) if _stacked(a) > 1 else _stacked(b) == batch)
    if _stacked(b) == 1 and not turns_a:
        batch, m = 1, batch * m
    options: dict[str, Any] = {
        "transpose_a": turns_a,
        "transpose_b": turns_b,
        "out_dtype": _result_dtype(a, c),
    }
    return stacks.batch_matmul(batch, m, n, k, a.dtype, name=call.type, **options, **call.keywords)


def grouped_matmul(call: Call) -> Profile:
    """The groups are data. With a block of rows or more for each expert, they are taken to be even."""
    a, b, c = call.first(2)
    require(len(call.outputs) == 1 and len(a.shape) == 2)
    m, n, k, turns_a, turns_b = _product(a, b, c)
    options: dict[str, Any] = {"transpose_b": turns_b, "out_dtype": _result_dtype(a, c), "name": call.type}
    if _stacked(c) > 1:  # the gradient of the weights: the groups lie along k
        require(_stacked(b) == 1 and k >= _stacked(c) * CUBE_BLOCK)
        depth = round(k / _stacked(c))
        return stacks.batch_matmul(
            _stacked(c), m, n, depth, a.dtype, transpose_a=True, **options, **call.keywords
        )
    experts = _stacked(b)
    require(not turns_a and m >= experts * CUBE_BLOCK)
    groups = [(at + 1) * m // experts - at * m // experts for at in range(experts)]
    return stacks.grouped_matmul(groups, n, k, a.dtype, **options, **call.keywords)


def _is_causal(others: Sequence[Described], q_len: int, kv_len: int) -> bool:
    """The mask is data. One that all the heads share is taken to be causal; there is no model of another."""
    masks = [one for one in others if one.dtype in ("BOOL", "UINT8", "INT8") and len(one.shape) > 1]
    for mask in masks:
        shared = tuple(mask.shape[-2:]) == (q_len, kv_len) and (len(mask.shape) < 4 or mask.shape[1] == 1)
        require(shared or tuple(mask.shape) == CAUSAL_MASK)
    return bool(masks)


def _attention(
    model: Any, call: Call, tensors: Sequence[Described], batch: int, heads: int, q_len: int
) -> Profile:
    """From the layout that fits q: SBH, BSH, BSND or BNSD."""
    q, k, v = tensors
    dim = q.elements // (batch * heads * q_len)
    axis_of_tokens = {
        (q_len, batch, heads * dim): 0,
        (batch, q_len, heads * dim): 1,
        (batch, q_len, heads, dim): 1,
        (batch, heads, q_len, dim): 2,
    }.get(tuple(q.shape), -1)
    require(axis_of_tokens >= 0 and dim and k.elements and len(k.shape) == len(q.shape))
    kv_len = k.shape[axis_of_tokens]
    kv_heads, left = divmod(k.elements, batch * kv_len * dim)
    require(not left and k.shape[:-1] == v.shape[:-1] and v.shape[-1] * dim % k.shape[-1] == 0)
    sizes = batch, heads, kv_heads, q_len, kv_len, dim
    causal, value_dim = _is_causal(call.inputs[3:], q_len, kv_len), v.shape[-1] * dim // k.shape[-1]
    profile: Profile = model(*sizes, causal, q.dtype, value_dim=value_dim, name=call.type, **call.keywords)
    return profile


def training_attention(model: Any) -> Reader:
    """The layout follows from the greatest scores, which both passes list as [batch, heads, q_len, 8]."""

    def read(call: Call) -> Profile:
        q, k, v = call.first(3, 0)
        others = (*call.inputs[3:], *call.outputs)
        found = {tuple(one.shape) for one in others if one.dtype == "FP32" and one.shape[2:][-1:] == (8,)}
        require(len(found) == 1)
        *rows, _ = found.pop()
        if len(rows) == 2:  # TND: the lengths of the sequences are data, unless there is only one
            lengths = [one.elements for one in call.inputs[3:] if one.dtype == "INT64" and one.shape]
            require(set(lengths) == {1})
            (q, k, v), rows = (one._replace(shape=(1, *one.shape)) for one in (q, k, v)), [1, *rows[::-1]]
        require(len(rows) == 3 and all(rows))
        return _attention(model, call, (q, k, v), *rows)

    return read


def inference_attention(call: Call) -> Profile:
    """Only where the shapes say how many keys there are: with no table of pages and no list of lengths."""
    q, k, v = call.first(3, 0)
    require(len(q.shape) == len(k.shape) == 4 and q.dtype == k.dtype)
    require(not any(one.dtype in ("INT32", "INT64") and one.shape for one in call.inputs[3:]))
    # Of the two middle axes, that of the keys is too long to be that of the heads.
    middle = [axis for axis in (1, 2) if k.shape[axis] > MOST_HEADS]
    require(len(middle) == 1 and q.elements)
    return _attention(
        matrices.attention, call, (q, k, v), q.shape[0], q.shape[3 - middle[0]], q.shape[middle[0]]
    )
