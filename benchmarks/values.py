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


def debugging(instructions, tile):
    """Each move includes drawing the stop, with the output's values."""
    x, y, z = np.ones((3, instructions // 4 * tile), np.float16)
    profile = add[ADD_BLOCKS](x, y, z, tile=tile)
    start = time.perf_counter()
    debugger = profile.debug()
    debugger.focus("AIV0")  # so that every step moves time on
    debugger.watch("z")
    assert debugger.widget.children
    print(f"debugger on {instructions:,} instructions of {tile} elements, in ms")
    print(f"  opening: {(time.perf_counter() - start) * 1e3:.0f}")
    print(f"  to the end, the first time: {seconds(debugger.resume) * 1e3:.0f}")
    print(f"  to the start: {seconds(debugger.restart) * 1e3:.0f}")
    print(f"  to the middle: {seconds(debugger.step, instructions // ADD_BLOCKS // 2) * 1e3:.0f}")
    for move in (debugger.step, debugger.step_back):
        times = np.array([seconds(move) for _ in range(300)]) * 1e3
        print(f"  {move.__name__}: median {np.median(times):.1f}, worst {times.max():.0f}")
    debugger.focus(None)
    print(f"  to NaN, over half of the run: {seconds(debugger.run_to_nan) * 1e3:.0f}")
    debugger.close()


def main():
    for dtype in ("float16", "float32"):
        compare("add of 16M", add[ADD_BLOCKS], add_in_numpy, [ADD_LENGTH], dtype, dtype)
        compare("matmul of 1024 cubed", matmul[MATMUL_BLOCKS], matmul_in_numpy, [SIDE] * 2, dtype, "float32")
    tensors = [Tensor("GM", "FP16", [ADD_LENGTH], "ND") for _ in range(3)]
    print(f"the add on Tensors: {min(seconds(add[ADD_BLOCKS], *tensors) for _ in range(9)) * 1e3:.1f} ms")
    debugging(102_400, 1024)
    debugging(1_024_000, 128)


if __name__ == "__main__":
    main()
