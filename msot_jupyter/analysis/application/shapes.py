"""Launches grouped by the work that they do, and that work in words."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import pandas as pd

_LONGEST_TEXT = 44


def shape_numbers(rows: pd.DataFrame, columns: Sequence[str]) -> "pd.Series[int]":
    """A number for each row, the same where those columns agree."""
    return rows.groupby(list(columns), sort=False).ngroup()


def typical_rows(rows: pd.DataFrame, groups: "pd.Series[int]") -> "pd.Series[int]":
    """For each group, the row of the launch with the median duration."""
    durations = rows["duration_us"]
    distance = (durations - durations.groupby(groups).transform("median")).abs()
    return distance.groupby(groups).idxmin().astype(int)


def shapes_text(launch: Any) -> str:
    """As in "4096×512, 512 → 4096×512 BF16". Scalars and absent tensors are left out."""
    text = " → ".join(filter(None, map(_listed, (launch.input_shapes, launch.output_shapes))))
    text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
    dtypes = (
        dtypes.partition(";")[0].removeprefix("DT_") for dtypes in (launch.input_dtypes, launch.output_dtypes)
    )
    return f"{text} {' → '.join(dict.fromkeys(filter(None, dtypes)))}".strip()


def _listed(shapes: str) -> str:
    runs = [(shape, len(list(same))) for shape, same in groupby(filter(None, shapes.split(";")))]
    return ", ".join(f"{count} of " * (count > 1) + shape.replace(",", "×") for shape, count in runs)


def time_text(microseconds: float) -> str:
    for unit, size in (("s", 1e6), ("ms", 1e3)):
        if abs(microseconds) >= size:
            return f"{microseconds / size:,.2f} {unit}"
    return f"{microseconds:,.{2 if abs(microseconds) < 10 else 1}f} µs"
