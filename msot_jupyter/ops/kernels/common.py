"""What the kernels share."""

from typing import Any

from msot_jupyter import Tensor, block_num, pipe_barrier, scalar_work, vadds, vconv

ITEM_BYTES = {"INT8": 1, "FP16": 2, "BF16": 2, "FP32": 4}

# Before its first load, a library kernel reads its tiling from GM and builds its queues. All blocks read
# the same words, and take turns. In cycles, fitted by benchmarks/fit_device.py.
SET_UP = {"rows": 3130, "rows_per_block": 152, "cube": 6000, "cube_per_block": 86, "mix": 43500}


def prepare(family: str, cycles: int | None) -> None:
    """Scalar work that nothing else can overlap: these cycles, or those of a library kernel of the family."""
    if cycles is None:
        cycles = SET_UP[family] + SET_UP.get(f"{family}_per_block", 0) * block_num()
    if cycles:
        scalar_work(cycles)
        pipe_barrier()


def convert(source: Tensor, target: Tensor, dtype: str | None) -> Tensor:
    """A copy in that dtype."""
    copy = vadds(source, 0, target) if source.dtype == dtype else vconv(source, target, dtype)
    return copy()[0]


def shape_of(tensor: Tensor, name: str, *axes: Any) -> list[int]:
    """The tensor's shape, which must have these axes: each a length, or a name for any length."""
    shape: list[int] = tensor.size
    fits = (isinstance(axis, str) or axis == length for axis, length in zip(axes, shape, strict=False))
    if len(shape) != len(axes) or not all(fits):
        raise ValueError(f"{name} must have the shape [{', '.join(map(str, axes))}], not {shape}; reshape it")
    return shape
