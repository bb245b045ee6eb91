"""Small kernels that the tests of values and of the debugger share."""

import numpy as np

from msot_jupyter import (
    Tensor,
    block_idx,
    block_num,
    cube_core,
    each_tile,
    kernel,
    mmad,
    on_cube,
    on_vectors,
    set_flag,
    vadd,
    vcadd,
    vcmax,
    vconv,
    vdiv,
    vector_core,
    vexp,
    vmuls,
    vsub,
    wait_flag,
)


def random(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def share(length, tile):
    """This block's tiles, as slices."""
    for i in each_tile((-(-length // tile) - block_idx() + block_num() - 1) // block_num()):
        at = (i * block_num() + block_idx()) * tile
        yield slice(at, at + tile)


@kernel
def add(x, y, z, tile=64, buffers=2):
    a, b, c = (Tensor("UB", buffers=buffers) for _ in range(3))
    for part in share(x.size[0], tile):
        a.load(x[part])
        b.load(y[part])
        vadd(a, b, c)()
        z[part].load(c)


@kernel
def flagged_add(x, y, z, tile=64, without=None):
    """For sync="manual". `without` is a pair of pipes whose flags are left out."""

    def order(source, target):
        if (source, target) != without:
            set_flag(f"PIPE-{source}", f"PIPE-{target}", 0)
            wait_flag(f"PIPE-{source}", f"PIPE-{target}", 0)

    a, b, c = (Tensor("UB") for _ in range(3))
    for part in share(x.size[0], tile):
        a.load(x[part])
        b.load(y[part])
        order("MTE2", "V")
        vadd(a, b, c)()
        order("V", "MTE2")
        order("V", "MTE3")
        z[part].load(c)
        order("MTE3", "V")


def normalise(rows):
    width, line = rows.size[1], Tensor("UB")
    vsub(rows, vcmax(rows, line, width)()[0][:, None], rows)()
    vexp(rows, rows)()
    return vdiv(rows, vcadd(rows, line, width)()[0][:, None], rows)()[0]


@kernel
def softmax(x, z, tile=8):
    rows = Tensor("UB", buffers=2)
    for part in share(x.size[0], tile):
        rows.load(x[part])
        z[part].load(normalise(rows))


def product(x, y, out, depth, transpose=False):
    a, b, total = Tensor("L0A", buffers=2), Tensor("L0B", buffers=2), Tensor("L0C")
    for k in each_tile(-(-x.size[1] // depth)):
        part = slice(k * depth, (k + 1) * depth)
        a.load(x[:, part])
        b.load(y[:, part] if transpose else y[part], transpose=transpose)
        total = mmad(a, b, total, k == 0)()[0]
    out.load(total)


@kernel(kind="cube")
def matmul(x, y, z, tile=32):
    for rows in share(x.size[0], tile):
        for j in each_tile(-(-y.size[1] // tile)):
            columns = slice(j * tile, (j + 1) * tile)
            product(x[rows], y[:, columns], z[rows, columns], tile)


@kernel(kind="mix")
def attention(q, k, v, out, tile=16):
    keys, depth = k.size
    for part in share(q.size[0], tile):
        scores, weights = (Tensor("GM", dtype, [tile, keys], "ND") for dtype in ("FP32", q.dtype))
        with on_cube():
            product(q[part], k, scores, 16, transpose=True)
            for sub in range(2):
                set_flag("PIPE-FIX", "PIPE-MTE2", 0, to_core=vector_core(sub))
        for sub in on_vectors():
            half, rows = slice(sub * tile // 2, (sub + 1) * tile // 2), Tensor("UB")
            wait_flag("PIPE-FIX", "PIPE-MTE2", 0, from_core=cube_core())
            rows.load(scores[half])
            vmuls(rows, depth**-0.5, rows)()
            weights[half].load(vconv(normalise(rows), Tensor("UB"), q.dtype)()[0])
            set_flag("PIPE-MTE3", "PIPE-MTE2", 1, to_core=cube_core())
        with on_cube():
            for sub in range(2):
                wait_flag("PIPE-MTE3", "PIPE-MTE2", 1, from_core=vector_core(sub))
            product(weights, v, out[part], 16)
