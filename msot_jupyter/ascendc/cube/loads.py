"""The calls that move or fill whole fractals."""

from typing import Any

from msot_jupyter.ascendc.calls.copies import bits_of
from msot_jupyter.ascendc.cube.rules import (
    FRACTAL_BYTES,
    addressable,
    limit,
    refuse,
    require,
    sparse_indices,
)
from msot_jupyter.ascendc.declarations import call
from msot_jupyter.ascendc.lowering import Pointer, View, issue, move
from msot_jupyter.hardware.core import CUBE_BLOCK, UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.fractals import Filling, PackedTranspose
from msot_jupyter.ir.signature import WRITE, Signature

_INDEX_BYTES = FRACTAL_BYTES // 4  # two bits for each weight of a fractal


def _fractals(pointer: Pointer, count: int, stride: int) -> View:
    width = pointer.per_block
    return pointer.view((count, CUBE_BLOCK, width), (stride * CUBE_BLOCK * width, width, 1))


@call(
    *(
        f"template <class T> void LoadData(Local<T> dst, {kind}<T> src, const LoadData2DParams& params)"
        for kind in ("Local", "Global")
    )
)
def load_fractals(dst: Pointer, src: Pointer, params: Any) -> None:
    require("source", src, "GM", "L1")
    require("destination", dst, "L0A", "L0B", *["L1"] * (src.memory == "GM"))
    dst, src, count = addressable(dst), addressable(src), params.repeatTimes
    stride = -params.srcStride if params.addrMode else params.srcStride
    x = _fractals(src.skip(params.startIndex * FRACTAL_BYTES), count, stride)
    if params.ifTranspose and (src.memory != "L1" or src.itemsize != 2):
        problem = f"transposes only 16-bit elements from L1, not {src.dtype} from {src.memory}"
        refuse("unsupported dtype", problem, "use LoadDataWithTranspose, from L1")
    elif params.ifTranspose:
        x = x._replace(strides=(x.strides[0], x.strides[2], x.strides[1]))
    move(_fractals(dst, count, params.dstGap + 1), x, repeat=count, bypasses_l2=src.bypasses_l2)


@call(
    """template <class T> void LoadDataWithTranspose(Local<T> dst, Local<T> src,
    const LoadData2dTransposeParams& params)"""
)
def load_transposed(dst: Pointer, src: Pointer, params: Any) -> None:
    """Each repeat joins fractals into a square, transposes that, and splits it again."""
    require("source", src, "L1")
    require("destination", dst, "L0A", "L0B")
    bits, count = BITS[src.dtype], params.repeatTimes
    dst, src = addressable(dst), addressable(src)
    parts, width = {4: 4, 16: 1}.get(bits, 2), src.per_block
    fractal = CUBE_BLOCK * width
    src = src[params.startIndex * parts * fractal]
    step = (-params.srcStride if params.addrMode else params.srcStride) * parts * fractal
    outer, to = (count, parts), ((params.dstGap + 1) * fractal, (params.dstFracGap + 1) * fractal)
    out = dst.view((*outer, CUBE_BLOCK, width), (*to, width, 1))
    if bits == 4:
        x = src.view((count, parts * CUBE_BLOCK, width), (step, width, 1))
        move(out, x, repeat=count, operation=PackedTranspose())
    elif bits == 32:  # the fractals lie side by side in the square, where narrower elements' are stacked
        shape = (*outer, parts, width, width)
        x = src.view(shape, (step, width * width, fractal, 1, width))
        move(dst.view(shape, (*to, width * width, width, 1)), x, repeat=count)
    else:
        move(out, src.view(out.shape, (step, CUBE_BLOCK, 1, width)), repeat=count)


@call(
    """template <class T = int8_t, class U = uint8_t> void LoadDataWithSparse(Local<T> dst, Local<T> src,
    Local<U> indices, const LoadData2DParams& params)"""
)
def load_sparse(dst: Pointer, src: Pointer, indices: Pointer, params: Any) -> None:
    require("source", src, "L1")
    require("indices", indices, "L1")
    require("destination", dst, "L0B")
    count = params.repeatTimes
    x = _fractals(src.skip(params.startIndex * FRACTAL_BYTES), count, 1)
    move(_fractals(dst, count, 1), x, repeat=count)
    shape = count, 1, _INDEX_BYTES
    x = indices.cast("UINT8").skip(params.startIndex * _INDEX_BYTES).view(shape)
    move(sparse_indices(dst).view(shape, (FRACTAL_BYTES, 0, 1)), x, repeat=count)


@call(
    *(
        f"template <class T, class U = T> void {name}(Local<T> dst, const InitConstValueParams<U>& params)"
        for name in ("Fill", "InitConstValue")
    )
)
def fill(dst: Pointer, params: Any) -> None:
    require("destination", dst, "L1", "L0A", "L0B")
    limit(32767, repeatTimes=params.repeatTimes, blockNum=params.blockNum, dstGap=params.dstGap)
    unit, size = ("MTE2", UB_BLOCK_BYTES) if dst.memory == "L1" else ("MTE1", FRACTAL_BYTES)
    block = size // dst.itemsize
    out = dst.view(
        (params.repeatTimes, params.blockNum * block), ((params.blockNum + params.dstGap) * block, 1)
    )
    filling = Filling(bits_of(params.initValue, dst.dtype))
    issue(Signature("fill", "SET_2D", unit, filling, uses=(WRITE, 0, 0, 0), work=out.operand.bytes), out)
