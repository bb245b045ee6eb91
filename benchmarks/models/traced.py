"""The same four kinds of model with traced loops, double-buffered and ragged.

Arguments: the model, about how many instructions, and how many cores.
"""

import sys

from msot_jupyter import (
    Chip,
    Tensor,
    each_core,
    each_tile,
    mmad,
    set_flag,
    vadd,
    vconv,
    vexp,
    vmuls,
    vsub,
    wait_flag,
)


def add(count, cores):
    tile = 8192
    length = count // 4 * tile - 1001  # the last tile is short
    gm_x, gm_y, gm_z = (Tensor("GM", "FP16", [length], "ND") for _ in range(3))
    for core in each_core(cores, "AIV"):
        x, y, z = (Tensor("UB", buffers=2) for _ in range(3))
        for i in each_tile(-(-length // (tile * cores))):
            at = (i * cores + core) * tile
            x.load(gm_x[at : at + tile])
            y.load(gm_y[at : at + tile])
            gm_z[at : at + tile].load(vadd(x, y, z)()[0])


def _cube_buffers():
    return [Tensor(memory, format="NZ", buffers=2) for memory in ("L1", "L1", "L0A", "L0B")]


def _multiply(buffers, gm_left, gm_right, total, starts):
    l1_left, l1_right, left, right = buffers
    l1_left.load(gm_left)
    l1_right.load(gm_right)
    left.load(l1_left, repeat=4)
    right.load(l1_right, repeat=4)
    return mmad(left, right, total, starts)()[0]


def matmul(count, cores):
    tile, steps = 64, 12
    rows = max(count // (5 * steps + 1) // cores, 1)
    m, k, n = rows * tile - 9, steps * tile - 17, cores * tile - 5  # every edge is ragged
    a, b = Tensor("GM", "FP16", [m, k], "ND"), Tensor("GM", "FP16", [k, n], "ND")
    c = Tensor("GM", "FP32", [m, n], "ND")
    for core in each_core(cores, "AIC"):
        buffers, total = _cube_buffers(), Tensor("L0C", "FP32", format="NZ", buffers=2)
        columns = slice(core * tile, (core + 1) * tile)
        for row in each_tile(rows):
            band = slice(row * tile, (row + 1) * tile)
            for step in each_tile(steps):
                depth = slice(step * tile, (step + 1) * tile)
                _multiply(buffers, a[band, depth], b[depth, columns], total, step == 0)
            c[band, columns].load(total)


def attention(count, cores):
    side, pairs = 64, max(cores // 2, 1)
    length = max(count // 22 // pairs, 1) * pairs * side - 7
    q, out = Tensor("GM", "FP16", [length, side], "ND"), Tensor("GM", "FP32", [length, side], "ND")
    k, v = (Tensor("GM", "FP16", [side, side], "ND") for _ in range(2))
    scores, weights = Tensor("GM", "FP32", [length, side], "ND"), Tensor("GM", "FP16", [length, side], "ND")
    steps = -(-length // (side * pairs))
    for pair in each_core(pairs, "AIC"):
        buffers, total = _cube_buffers(), Tensor("L0C", "FP32", format="NZ", buffers=2)
        for step in each_tile(steps):
            rows = slice((step * pairs + pair) * side, (step * pairs + pair + 1) * side)
            scores[rows].load(_multiply(buffers, q[rows], k, total, True))
            set_flag("PIPE-FIX", "PIPE-MTE2", 0, to_core=pair)
            wait_flag("PIPE-MTE3", "PIPE-MTE2", 0, from_core=pair)
            out[rows].load(_multiply(buffers, weights[rows], v, total, True))
    for pair in each_core(pairs, "AIV"):
        x, half = Tensor("UB", buffers=2), Tensor("UB", buffers=2)
        peak = Tensor("UB", "FP32", [1], "ND", is_inited=True)
        for step in each_tile(steps):
            rows = slice((step * pairs + pair) * side, (step * pairs + pair + 1) * side)
            wait_flag("PIPE-FIX", "PIPE-MTE2", 0, from_core=pair)
            x.load(scores[rows])
            vmuls(x, 0.125, x)()
            vsub(x, peak, x)()
            vexp(x, x)()
            weights[rows].load(vconv(x, half, "FP16")()[0])
            set_flag("PIPE-MTE3", "PIPE-MTE2", 0, to_core=pair)


def random_chains(count, cores):
    """Sizes and lengths are scrambled, so no core can borrow another's schedule."""
    tiles = max(count // 6 // cores, 1)
    gm_x, gm_z = (Tensor("GM", "FP16", [64 * 256], "ND") for _ in range(2))
    for core in each_core(cores, "AIV"):
        x, z = Tensor("UB", buffers=2), Tensor("UB", buffers=2)
        for i in each_tile(tiles):
            size = 64 + (core * tiles + i) ** 2 % 65521 % 256 * 64
            x.load(gm_x[:size])
            vexp(x, z)()
            for _ in each_tile((core * tiles + i) ** 2 % 8191 % 7):
                vadd(z, x, z)()
            gm_z[:size].load(z)


MODELS = {model.__name__: model for model in (add, matmul, attention, random_chains)}


def profile_of(model, count, cores, timing="mskpp"):
    with Chip("Ascend910B1", timing=timing) as chip:
        MODELS[model](count, cores)
    return chip.profile


if __name__ == "__main__":
    profile_of(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
