"""The Roofline view."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msot_jupyter.analysis.roofline import VIEWS, is_one_core, nearest_roof, ridge, roofline_points
from msot_jupyter.analysis.totals import core_counters
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import RooflinePoint
from msot_jupyter.views.details.memory import NO_SHARING
from msot_jupyter.views.details.section import Choice, Section, frame, stored_pieces
from msot_jupyter.views.pieces.html import Stack, heading, notice
from msot_jupyter.views.pieces.numbers import percent, significant
from msot_jupyter.views.pieces.roofline_chart import can_plot, roofline_chart
from msot_jupyter.views.pieces.table import Column, table
from msot_jupyter.views.view import View

if TYPE_CHECKING:
    import pandas as pd

WHOLE_CHIP, CORES_IN_USE = "Whole chip", "Cores in use"

POINT_COLUMNS = (
    Column("Chart", "chart"),
    Column("Roof", "name"),
    Column("Bandwidth (TB/s)", "tb_per_s", significant),
    Column("Arithmetic Intensity (Ops/Byte)", "intensity", significant),
    Column("Performance (TOps/s)", "tops", significant),
    Column("Performance Ratio", "ratio", percent, bar=True),
)


class Roofline(Section):
    """The operator under the chip's roofs. `table` has the points of all three views."""

    topic = "roofline"

    @property
    def table(self) -> pd.DataFrame:
        return frame(self._points(self.scoped), RooflinePoint)

    def choices(self) -> dict[str, Choice]:
        trace = self.run.trace
        fixed = is_one_core(self.run) or trace.timing == "measured" or not trace.chip
        roofs = {} if fixed else {"roofs": Choice("Roofs", (WHOLE_CHIP, CORES_IN_USE))}
        return {"view": Choice("", VIEWS, buttons=True), **roofs}

    def _points(self, run: Run) -> Sequence[RooflinePoint]:
        return roofline_points(run, whole_chip=False if self.chosen.get("roofs") == CORES_IN_USE else None)

    def pieces(self, run: Run) -> list[View]:
        points = self._points(run)
        return [*_view_pieces(points, str(self.chosen["view"])), *_advice(run, points)] if points else []

    def page_pieces(self, run: Run) -> list[View]:
        points = self._points(run)
        views = [piece for view in VIEWS for piece in (heading(view), *_view_pieces(points, view))]
        return [*views, *_advice(run, points)] if points else []

    def nothing_to_show(self, run: Run) -> str:
        if self.topic in run.trace.report.missing or not core_counters(run):
            return super().nothing_to_show(run)
        if run.whole.trace.report.roofline:
            return "msprof stores roofline points only for all the cores together."
        if run.trace.chip is None or not run.trace.mhz:
            return "There are no roofs to draw: this run does not record its chip and its clock."
        if not any(core.ops for core in core_counters(run)):
            return "There is no point to draw: this run records no cube or vector operations."
        return "There is no point to draw: this run records no bytes moved."


def _view_pieces(points: Sequence[RooflinePoint], view: str) -> list[View]:
    points = sorted((at for at in points if at.view == view), key=lambda at: at.chart != "GM/L2")
    titles = dict.fromkeys(point.chart for point in points if can_plot(point))
    if not titles:
        return [notice(f"No path of the {view} view moved any data.")]
    charts = [roofline_chart(title, [point for point in points if point.chart == title]) for title in titles]
    return [Stack(charts, across=True), table("", points, POINT_COLUMNS)]


def _advice(run: Run, points: Sequence[RooflinePoint]) -> list[View]:
    nearest = nearest_roof(points)
    if nearest is None or nearest.ratio is None:
        return stored_pieces(run, "roofline")
    roof = "the compute peak" if nearest.intensity > ridge(nearest) else f"{nearest.name} in {nearest.chart}"
    sentences = [f"The nearest roof is {roof}: the operator reaches {percent(nearest.ratio)} of it."]
    if run.trace.timing == "device" and [at.name for at in points if at.chart == "GM/L2"] == [
        "L2 Read + Write"
    ]:
        sentences.append("GM has no point, since L2 holds all that this run reads and writes.")
    if run.trace.timing == "mskpp" and any((at.ratio or 0) > 1 and at.chart == "GM/L2" for at in points):
        sentences.append(NO_SHARING)
    return [notice(*sentences), *stored_pieces(run, "roofline")]
