"""What the kernels share."""

from typing import Any

from msot_jupyter import Tensor, pipe_barrier, scalar_work, vadds, vconv

ITEM_BYTES = {"INT8": 1, "FP16": 2, "BF16": 2, "FP32": 4}

# The cycles that a library kernel of each family spends before its first load: it reads its tiling from
# GM and builds its queues. Fitted by benchmarks/fit_device.py; pass `set_up=0` for a lean kernel.
SET_UP = {"rows": 3000, "cube": 3000, "mix": 36000}


def prepare(cycles: int) -> None:
    """Scalar work that nothing else can overlap."""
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
