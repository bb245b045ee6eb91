"""Two applications, shape by shape."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from msot_jupyter.analysis.application.changes import Changes
from msot_jupyter.analysis.application.shapes import shapes_text, time_text
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.application.overview import Overview, frame_table, side_by_side, summary
from msot_jupyter.views.pieces.html import Stack, notice
from msot_jupyter.views.pieces.table import Column
from msot_jupyter.views.report import Report
from msot_jupyter.views.view import View

_COLUMNS = [
    Column("Operator", "op_type"),
    Column("Shapes", shapes_text),
    Column("Effect", "effect_us", lambda time: "+" * (time > 0) + time_text(time)),
    Column("Launches", lambda row: f"{row.baseline_launches:,} → {row.other_launches:,}"),
    Column("Mean before", "baseline_us", time_text),
    Column("Mean after", "other_us", time_text),
    Column("Change", "change", "{:+.1%}".format),
]


class ApplicationComparison(Overview):
    """What changed from one application's profile to another's.

    table     DataFrame, a row for each operator and shape: the launches and mean time of both, and the effect
    speedup   the baseline's kernel time over the other's, for the same amount of the application
    headline  that, in words
    slowdown  what `--fail-above` judges: the worse of the change in all and that of the matched launches
    """

    def __init__(self, changes: Changes, baseline: Callable[[int], Run], other: Callable[[int], Run]) -> None:
        self.changes, self._launches = changes, (baseline, other)

    @property
    def table(self) -> pd.DataFrame:
        return self.changes.shapes.copy()

    @property
    def speedup(self) -> float:
        return self.changes.speedup

    @property
    def slowdown(self) -> float:
        return self.changes.slowdown

    @property
    def headline(self) -> str:
        return self.changes.headline()

    @property
    def title(self) -> str:
        return " against ".join(reversed(self.changes.names))

    @property
    def shapes(self) -> pd.DataFrame:
        return self.changes.shapes

    def pieces(self, most_rows: int) -> list[View]:
        hint = "The largest effect on the total first. A click compares two median launches."
        return [
            summary("", self.headline, self.changes.notes()),
            frame_table("Shapes", self.changes.shapes, _COLUMNS, most_rows, hint=hint, pick=True),
        ]

    def details(self, number: int) -> View:
        shape: Any = self.changes.shapes.loc[number]
        rows = shape.baseline_typical, shape.other_typical
        runs = {
            name: launch(int(row))
            for name, launch, row in zip(self.changes.names, self._launches, rows, strict=True)
            if pd.notna(row)
        }
        if len(runs) == 2:
            return side_by_side(*runs.values())
        ((name, run),) = runs.items()
        return Stack([notice(f"Only {name} has these shapes."), Report(run)])
