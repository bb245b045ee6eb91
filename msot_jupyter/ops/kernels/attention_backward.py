"""The gradients of flash attention.

Each step, a tile of queries against a tile of keys, has three stages, which hand over through GM. The cube
makes the scores again, and the gradient of the weights. The vector cores turn those into the weights and the
gradient of the scores. The cube then adds the step's part to dq, dk and dv.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msot_jupyter import (
    ModelError,
    Tensor,
    block_idx,
    block_num,
    cube_core,
    each_tile,
    kernel,
    on_vectors,
    set_flag,
    sync_all,
    vcadd,
    vector_dup,
    vexp,
    vmul,
    vmuls,
    vsel,
    vsub,
    wait_flag,
)
from msot_jupyter.ops.kernels.boxes import Worker
from msot_jupyter.ops.kernels.common import convert, shape_of
from msot_jupyter.ops.kernels.cube import Cube
from msot_jupyter.ops.kernels.flash_attention import (
    CUBE_COLUMNS,
    SCORED,
    STRIP,
    WEIGHED,
    parts,
    strips,
    tell_vectors,
    wait_for_weights,
)
from msot_jupyter.ops.kernels.fusion import Fusion
from msot_jupyter.ops.kernels.overheads import set_up
from msot_jupyter.ops.kernels.steps import SLOTS, Step, Steps, only_if
from msot_jupyter.tiling import ceil_align, ceil_div


class _Workspace(NamedTuple):
    """Each block has its own, in GM."""

    scores: Tensor
    d_weights: Tensor
    weights: Tensor
    d_scores: Tensor


@kernel(kind="mix")
def attention_grad(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    d_out: Tensor,
    log_sums: Tensor,
    gradients: Sequence[Tensor],
    rounded: Sequence[Tensor] = (),
    mask: Tensor | None = None,
    q_len: int | None = None,
    tile_q: int = 256,
    tile_kv: int = 512,
    buffers: int = 2,
) -> None:
    """`gradients` = dq, dk and dv, in FP32. If three `rounded` tensors are given, they get them too.

    The arguments are `attention`'s. `log_sums` has log(sum(exp(scores))) for each row of q, in FP32.
    """
    heads, rows, dim = shape_of(
        d_out, "d_out", *shape_of(out, "out", *shape_of(q, "q", "heads", "rows", "head_dim"))
    )
    _, keys, _ = shape_of(v, "v", *shape_of(k, "k", heads, "keys", dim))
    shape_of(log_sums, "log_sums", heads, rows)
    if mask is not None:
        shape_of(mask, "mask", rows, keys)
    if [(one.dtype, one.size) for one in gradients] != [("FP32", one.size) for one in (q, k, v)]:
        raise ModelError("gradients must be three tensors in FP32, with the shapes of q, k and v")
    tile_q, tile_kv = min(tile_q, rows), min(tile_kv, keys)
    steps = Steps(heads, rows, keys, tile_q, tile_kv, q_len)
    shape = [SLOTS, tile_q, ceil_align(tile_kv, 16)]
    work = _Workspace(*[Tensor("GM", dtype, shape, "ND") for dtype in ("FP32", "FP32", q.dtype, q.dtype)])

    set_up("attention")
    for sub in on_vectors():
        for gradient in gradients:
            Fusion(float, [], [gradient], _worker(sub), STRIP).run()
    sync_all()
    cube = Cube(q.dtype, CUBE_COLUMNS, CUBE_COLUMNS, buffers=buffers)
    for number in each_tile(steps.count + 1):
        for step in steps.at(number):
            _scores(cube, step, work, q, k, v, d_out)
        for step in steps.at(number - 1):
            _add_gradients(cube, step, work, q, k, d_out, gradients)
    for sub in on_vectors():
        half = _Half(sub, work, buffers)
        for number in each_tile(steps.count):
            for step in steps.at(number):
                for _ in only_if(step.first_key == 0):
                    half.begin(step, out, d_out, log_sums)
                half.weigh(step, mask, dim**-0.5)
    if rounded:
        sync_all()
        for sub in on_vectors():
            for gradient, narrow in zip(gradients, rounded, strict=True):
                Fusion(lambda x: x, [gradient], [narrow], _worker(sub), STRIP).run()


def _worker(sub: int) -> Worker:
    return Worker(block_idx() * 2 + sub, block_num() * 2)


def _queries(tensor: Tensor, step: Step) -> Tensor:
    return tensor[step.head, step.first_row : step.first_row + step.rows]


def _keys(tensor: Tensor, step: Step) -> Tensor:
    return tensor[step.head, step.first_key : step.first_key + step.keys]


def _scores(cube: Cube, step: Step, work: _Workspace, q: Tensor, k: Tensor, v: Tensor, d_out: Tensor) -> None:
    for left, right, result in (q, k, work.scores), (d_out, v, work.d_weights):
        for rows in parts(step.rows, CUBE_COLUMNS):
            for keys in parts(step.keys, CUBE_COLUMNS):
                a, b = _queries(left, step)[rows], _keys(right, step)[keys]
                cube.multiply(a, b, result[step.slot, rows, keys], transpose_b=True)
    tell_vectors(SCORED)


def _add_gradients(
    cube: Cube, step: Step, work: _Workspace, q: Tensor, k: Tensor, d_out: Tensor, gradients: Sequence[Tensor]
) -> None:
    wait_for_weights()
    weights, d_scores = (one[step.slot, : step.rows, : step.keys] for one in (work.weights, work.d_scores))
    dq, dk, dv = gradients
    for a, is_turned, b, total in (
        (d_scores, False, _keys(k, step), _queries(dq, step)),
        (d_scores, True, _queries(q, step), _keys(dk, step)),
        (weights, True, _queries(d_out, step), _keys(dv, step)),
    ):
        for rows in parts(total.size[0], CUBE_COLUMNS):
            for columns in parts(q.size[2], CUBE_COLUMNS):
                product = cube.product(
                    a[:, rows] if is_turned else a[rows], b[:, columns], transpose_a=is_turned
                )
                total[rows, columns].load(product, atomic="add")


class _Half:
    """One vector core, which takes half of the rows of each step, a strip at a time."""

    def __init__(self, sub: int, work: _Workspace, buffers: int) -> None:
        self.sub, self.work = sub, work
        self.height = ceil_align(ceil_div(work.scores.size[1], 2), 8)
        self.first, self.second = (Tensor("UB", buffers=buffers) for _ in range(2))
        self.narrow, self.also_narrow, self.visible = Tensor("UB"), Tensor("UB"), Tensor("UB")
        self.zero = vector_dup(0, Tensor("UB", "FP32"), [1])()[0]
        # For each row: the logarithm of the sum of its weights, and the mean gradient of those weights.
        self.log_sum, self.mean = (Tensor("UB", "FP32", [self.height], "ND") for _ in range(2))

    def begin(self, step: Step, out: Tensor, d_out: Tensor, log_sums: Tensor) -> None:
        dim = out.size[2]
        for own, rows in strips(step, self.sub, self.height, dim, STRIP // 2):
            self.log_sum[own].load(_queries(log_sums, step)[rows])
            self.narrow.load(_queries(out, step)[rows])
            self.also_narrow.load(_queries(d_out, step)[rows])
            product = convert(self.narrow, self.first, "FP32")
            vmul(product, convert(self.also_narrow, self.second, "FP32"), product)()
            vcadd(product, self.mean[own], dim)()

    def weigh(self, step: Step, mask: Tensor | None, scale: float) -> None:
        wait_flag("PIPE-FIX", "PIPE-MTE2", SCORED, from_core=cube_core())
        p, d, work = self.first, self.second, self.work
        for own, rows in strips(step, self.sub, self.height, work.scores.size[2], STRIP // 2):
            at = step.slot, rows, slice(step.keys)
            p.load(work.scores[at])
            d.load(work.d_weights[at])
            vmuls(p, scale, p)()
            vsub(p, self.log_sum[own, None], p)()
            vexp(p, p)()
            if mask is not None:
                self.visible.load(mask[step.first_row :, step.first_key :][rows, : step.keys])
                vsel(p, self.zero, p, mask=self.visible)()
            work.weights[at].load(convert(p, self.narrow, work.weights.dtype))
            vsub(d, self.mean[own, None], d)()
            vmul(d, p, d)()
            vmuls(d, scale, d)()
            work.d_scores[at].load(convert(d, self.also_narrow, work.d_scores.dtype))
        set_flag("PIPE-MTE3", "PIPE-MTE2", WEIGHED, to_core=cube_core())
