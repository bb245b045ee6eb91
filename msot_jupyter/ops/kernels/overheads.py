"""The scalar work of the library's kernels, which their tiling does not show.

benchmarks/fit_device.py fits these figures together with the device timing's. The elementwise kernels
show none.
"""

from msot_jupyter import block_num, scalar_work

CYCLES: dict[str, float] = {
    # Before the first load, each core reads its tiling and sets up its queues.
    "matmul": 633,
    "attention": 13600,
    "softmax": 3680,
    "norm": 2250,
    "swiglu": 3140,
    # All cores fetch the same code and tiling, so with this many blocks that takes twice as long.
    "doubling_blocks": 12.6,
    # For each product of a tile of queries and a tile of keys.
    "attention_step": 5280,
}


def spend(kind: str) -> None:
    """Scalar work that does not depend on the number of blocks."""
    scalar_work(round(CYCLES[kind]))


def set_up(kind: str) -> None:
    """The scalar work that a kernel of this kind begins with."""
    scalar_work(round(CYCLES[kind] * (1 + block_num() / CYCLES["doubling_blocks"])))
