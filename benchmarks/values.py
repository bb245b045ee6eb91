"""Times launches that compute values beside plain numpy on the same tiles, and the debugger's steps."""

import time
from collections.abc import Callable

import numpy as np

from msot_jupyter import Tensor, block_idx, block_num, each_tile, kernel, mmad, vadd

ADD_LENGTH, ADD_TILE, ADD_BLOCKS = 1 << 24, 8192, 32
SIDE, TILE, MATMUL_BLOCKS = 1024, 128, 8


@kernel
def add(x, y, z, tile=ADD_TILE):
    a, b, c = (Tensor("UB", buffers=2) for _ in range(3))
    for i in each_tile(x.size[0] // tile // block_num()):
        at = (i * block_num() + block_idx()) * tile
        a.load(x[at : at + tile])
        b.load(y[at : at + tile])
        z[at : at + tile].load(vadd(a, b, c)()[0])


def add_in_numpy(x, y, z):
    for at in range(0, len(x), ADD_TILE):
        z[at : at + ADD_TILE] = x[at : at + ADD_TILE] + y[at : at + ADD_TILE]


@kernel(kind="cube")
def matmul(x, y, z):
    a1, b1, a, b, total = (Tensor(memory, buffers=2) for memory in ("L1", "L1", "L0A", "L0B", "L0C"))
    rows = slice(block_idx() * TILE, (block_idx() + 1) * TILE)
    for j in each_tile(SIDE // TILE):
        columns = slice(j * TILE, (j + 1) * TILE)
        for k in each_tile(SIDE // TILE):
            a1.load(x[rows, k * TILE : (k + 1) * TILE])
            b1.load(y[k * TILE : (k + 1) * TILE, columns])
            a.load(a1)
            b.load(b1)
            total = mmad(a, b, total, k == 0)()[0]
        z[rows, columns].load(total)


def matmul_in_numpy(x, y, z):
    tiles = [slice(at, at + TILE) for at in range(0, SIDE, TILE)]
    for rows in tiles:
        for columns in tiles:
            total = np.zeros((TILE, TILE), np.float32)
            for k in tiles:
                total += np.asarray(x[rows, k], np.float32) @ np.asarray(y[k, columns], np.float32)
            z[rows, columns] = total


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def compare(name, launch, plain, shape, dtype, out_dtype):
    x, y = np.random.default_rng(0).standard_normal((2, *shape), np.float32).astype(dtype)
    z, expected = np.zeros((2, *shape), out_dtype)
    ours, numpy = np.min([(seconds(launch, x, y, z), seconds(plain, x, y, expected)) for _ in range(5)], 0)
    np.testing.assert_allclose(z, expected, atol=1e-3)
    print(f"{name} {dtype}: {ours * 1e3:.0f} ms; numpy {numpy * 1e3:.0f} ms; {ours / numpy:.1f}x")


def main():
    for dtype in ("float16", "float32"):
        compare("add of 16M", add[ADD_BLOCKS], add_in_numpy, [ADD_LENGTH], dtype, dtype)
        compare("matmul of 1024 cubed", matmul[MATMUL_BLOCKS], matmul_in_numpy, [SIDE] * 2, dtype, "float32")
    tensors = [Tensor("GM", "FP16", [ADD_LENGTH], "ND") for _ in range(3)]
    print(f"the add on Tensors: {min(seconds(add[ADD_BLOCKS], *tensors) for _ in range(9)) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
