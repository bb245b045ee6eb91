"""A tensor's values, cut down to what a table or a heat map can show."""

import re
from itertools import islice
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.arithmetic import Array

_MOST_SCANNED = 1 << 19  # elements; past that, a heat map is of evenly spaced ones


class Corner(NamedTuple):
    """The first rows and columns."""

    rows: list[str]  # the index of each row's first element
    columns: list[str]
    cells: list[Array]


class Heat(NamedTuple):
    level: NDArray[np.int64]  # from -levels to levels, or NOT_FINITE; rows of a folded axis may end in EMPTY
    greatest: float  # the magnitude that the last level stands for
    per_cell: int  # elements
    is_sampled: bool


NOT_FINITE, EMPTY = 1000, 1001


def picked(values: Array, part: str) -> tuple[Array, list[range]]:
    """`values[part]` with every axis kept, for text such as "2, 16:32"; and the indices along each axis."""
    values = np.atleast_1d(values)
    axes = [range(length) for length in values.shape]
    texts = part.strip().strip("[]").split(",") if part.strip() else []
    if len(texts) > len(axes) or not all(
        re.fullmatch(r"-?\d+|(-?\d+)?:(-?\d+)?", "".join(t.split())) for t in texts
    ):
        raise ValueError(
            f"A part of {list(values.shape)} is an index or a slice for each axis, as in `16:32`"
        )
    for axis, text in enumerate(texts):
        start, *stop = (int(bound) if bound else None for bound in "".join(text.split()).split(":"))
        axes[axis] = axes[axis][start : stop[0] if stop else (start or 0) + 1 or None]
    return values[tuple(slice(axis.start, axis.stop) for axis in axes)], axes


def reaching(
    values: Array, axes: list[range], at: tuple[int, ...] | None, rows: int, columns: int
) -> tuple[Array, list[range]]:
    """Without so much of the start of each axis that the corner holds the element `at`."""
    if at is None:
        return values, axes
    shown = [rows * columns] if values.ndim == 1 else [*[1] * (values.ndim - 2), rows, columns]
    cuts = [slice(index - index % most, None) for index, most in zip(at, shown, strict=True)]
    return values[tuple(cuts)], [axis[cut] for axis, cut in zip(axes, cuts, strict=True)]


def corner(values: Array, axes: list[range], rows: int, columns: int) -> Corner:
    """One axis is folded into rows. Of more than two, the leading ones are listed together."""
    if values.ndim == 1:
        starts = range(0, min(len(values), rows * columns), columns)
        headings = [f"+{at}" for at in range(min(columns, len(values)))]
        return Corner([str(axes[0][at]) for at in starts], headings, [values[at:][:columns] for at in starts])
    indices = list(islice(np.ndindex(values.shape[:-1]), rows))
    labels = [", ".join(str(axis[at]) for axis, at in zip(axes, index, strict=False)) for index in indices]
    return Corner(
        labels, [str(at) for at in axes[-1][:columns]], [values[index][:columns] for index in indices]
    )


def heat(values: Array, rows: int, columns: int, levels: int) -> Heat:
    """Each cell stands for its element of greatest magnitude, so that one NaN or outlier shows."""
    count = values.size
    if values.ndim == 1:
        stride = -(-count // _MOST_SCANNED)
        line = values[::stride].astype(np.float32)
        width = min(len(line), max(columns, 2 * isqrt(len(line))))
        height, spare = -(-len(line) // width), -len(line) % width
        grid = np.pad(line, (0, spare)).reshape(height, width)
    else:
        grid, spare = values.reshape(-1, values.shape[-1]), 0
        while grid.size > _MOST_SCANNED:
            grid = grid[::2] if len(grid) > grid.shape[1] else grid[:, ::2]
        grid = grid.astype(np.float32)
    down, across = (
        np.arange(0, size, -(-size // most)) for size, most in zip(grid.shape, (rows, columns), strict=True)
    )
    high, low = (f.reduceat(f.reduceat(grid, across, 1), down, 0) for f in (np.maximum, np.minimum))
    cells = np.where(high >= -low, high, low)
    is_finite = np.isfinite(cells)
    greatest = float(np.abs(cells[is_finite]).max(initial=0))
    level = np.where(is_finite, np.rint(cells / (greatest or 1) * levels), NOT_FINITE).astype(np.int64)
    if down[-1] == len(grid) - 1:
        level[-1, across >= grid.shape[1] - spare] = EMPTY
    return Heat(level, greatest, -(-count // level.size), grid.size < count)
