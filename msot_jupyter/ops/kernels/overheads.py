"""The scalar work of the library's kernels, which their tiling does not show.

benchmarks/fit_device.py fits these figures together with the device timing's. The elementwise kernels
show none.
"""

from msot_jupyter import block_num, scalar_work

CYCLES: dict[str, float] = {
    # Before the first load, each core reads its tiling and sets up its queues.
    "matmul": 493,
    "attention": 13300,
    "softmax": 3600,
    "norm": 2290,
    "swiglu": 3080,
    # All cores fetch the same code and tiling, so with this many blocks that takes twice as long.
    "doubling_blocks": 11.9,
    # For each product of a tile of queries and a tile of keys.
    "attention_step": 5270,
}


def spend(kind: str) -> None:
    scalar_work(round(CYCLES[kind]))


def set_up(kind: str) -> None:
    scalar_work(round(CYCLES[kind] * (1 + block_num() / CYCLES["doubling_blocks"])))
