"""Times Ascend C: an edit, a launch with values, and timing alone. CPU time includes the child's."""

import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from msot_jupyter import Tensor, ascendc

SOURCE = (Path(__file__).parents[1] / "tests" / "ascendc" / "add.asc").read_text()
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


if __name__ == "__main__":
    main()
