"""Times Ascend C: an edit, a launch with values, and timing alone. CPU time includes the child's."""

import resource
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from msot_jupyter import Tensor, ascendc

TESTS = Path(__file__).parents[1] / "tests" / "ascendc"
SOURCE = (TESTS / "add.asc").read_text()
CORES, TILE = 48, 4096
COUNT = CORES * TILE * 86  # 16.9 million
SIGMOID = "Muls(a, a, -1.0f, TILE); Exp(a, a, TILE); Adds(a, a, 1.0f, TILE); Div(sum, b, a, TILE);"


def cpu_time() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def least_time(name: str, job: Callable[[], object]) -> float:
    """Of three runs. Gives the CPU time."""
    times = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), cpu_time()
        job()
        times.append((cpu_time() - cpu, time.perf_counter() - wall))
    cpu, wall = np.min(times, axis=0)
    print(f"{name:<50}{wall:6.3f} s, {cpu:5.3f} s of CPU")
    return float(cpu)


def main() -> None:
    x, y = np.random.default_rng(0).random((2, COUNT), np.float32)
    z, (a, b, c) = np.ones_like(x), np.empty((3, TILE), np.float32)

    def by_numpy(compute: Callable[[], object]) -> None:
        for at in range(0, COUNT, TILE):
            a[:], b[:] = x[at : at + TILE], y[at : at + TILE]
            compute()
            z[at : at + TILE] = c

    def edit() -> None:
        edited = ascendc.compile(f"{SOURCE} long edit = {time.time_ns()};", {"TILE": TILE})
        repr(edited.add_custom[CORES](x, y, z, COUNT))

    least_time("Edit, compile, launch and summarise", edit)
    for name, source, compute in (
        ("add", SOURCE, lambda: np.add(a, b, c)),
        (
            "gated sigmoid",
            SOURCE.replace("Add(sum, a, b, TILE);", SIGMOID),
            lambda: np.divide(b, np.exp(a * -1) + 1, c),
        ),
    ):
        kernel = ascendc.compile(source, {"TILE": TILE}).add_custom
        ours = least_time(f"Launch with values, {name}", partial(kernel[CORES], x, y, z, COUNT))
        plain = least_time("  numpy on the same tiles", partial(by_numpy, compute))
        print(f"  {ours / plain:.1f} times numpy")
    count = CORES * TILE * 1303  # 16 instructions a tile, 12 of them flags
    tensors = [Tensor("GM", "FP32", [count], "ND") for _ in range(3)]
    kernel = ascendc.compile(SOURCE, {"TILE": TILE}).add_custom
    least_time("Timing only, a million instructions", lambda: kernel[CORES](*tensors, count))
    time_matmul()


def time_matmul() -> None:
    kernel = ascendc.load(TESTS / "matmul" / "cube_products.asc").FP16
    a, c = np.ones((1024, 1024), np.float16), np.zeros((1024, 1024), np.float32)
    tiling = ascendc.matmul_tiling(1024, 1024, 1024, cores=24)
    m, n, k = (tiling[f"base{axis}"] for axis in "MNK")

    def by_numpy() -> None:
        for i, j in product(range(0, 1024, m), range(0, 1024, n)):
            blocks = ((a[i : i + m, at : at + k], a[at : at + k, j : j + n]) for at in range(0, 1024, k))
            c[i : i + m, j : j + n] = sum(x.astype(np.float32) @ y.astype(np.float32) for x, y in blocks)

    launch = partial(kernel[tiling["usedCoreNum"]], a, a.copy(), None, c, tiling, 0, 0)
    ours = least_time("Matmul of 1024 cubed, with values", launch)
    print(f"  {ours / least_time('  numpy on the same tiles', by_numpy):.1f} times numpy")
    x, y, z = (Tensor("GM", dtype, [8192, 8192], "ND") for dtype in ("FP16", "FP16", "FP32"))
    tiling = ascendc.matmul_tiling(8192, 8192, 8192, cores=24)
    least_time("Matmul of 8192 cubed, timing only", partial(kernel[24], x, y, None, z, tiling, 0, 0))


if __name__ == "__main__":
    main()
