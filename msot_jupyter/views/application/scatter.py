"""Measured against predicted time, with a dot for each shape."""

from collections.abc import Callable
from math import sqrt
from typing import Any

from msot_jupyter.analysis.application.ranking import Ranking
from msot_jupyter.analysis.application.shapes import shapes_text, time_text
from msot_jupyter.views.palette import OTHER_COLOR
from msot_jupyter.views.pieces.plot import Curve, Dot, Plot, log_axis

_MOST_DOTS = 300
_SLOWER, _WITHIN, _FASTER = "#d55e00", "#0072b2", OTHER_COLOR
_LEGEND = [("above the range", _SLOWER), ("within", _WITHIN), ("below", _FASTER)]


class _ClickablePlot(Plot):
    on_click: Callable[[str], None]  # is given the dot's tip

    def figure(self) -> Any:
        import bqplot

        figure = super().figure()
        for mark in figure.marks:
            if isinstance(mark, bqplot.Scatter):
                mark.on_element_click(lambda _, event: self.on_click(event["data"]["name"]))
        return figure


def measured_against_predicted(ranking: Ranking, choose: Callable[[int], None]) -> Plot:
    shapes = ranking.shapes.query("predicted_us > 0 and duration_us > 0").head(_MOST_DOTS)
    longest, dots, numbers = shapes["duration_us"].max(), [], {}
    shape: Any
    for shape in shapes.itertuples():
        predicted, measured = shape.predicted_us / shape.launches, shape.duration_us / shape.launches
        color = (
            _SLOWER
            if shape.duration_us > shape.high_us
            else _FASTER
            if shape.duration_us < shape.low_us
            else _WITHIN
        )
        tip = (
            f"{shape.op_type}, row {shape.typical}\n{shapes_text(shape)}\n"
            f"{shape.launches:,} × {time_text(measured)}, predicted {time_text(predicted)}"
        )
        # Few sizes, since each size is a mark of its own in the browser.
        dots.append(
            Dot(predicted, measured, color, tip, 3 + 2 * round(2 * sqrt(shape.duration_us / longest)))
        )
        numbers[tip] = shape.Index
    times = [time for dot in dots for time in (dot.x, dot.y)]
    x, y = log_axis("Predicted (µs)", times), log_axis("Measured (µs)", times)
    equal = Curve([(x.low, x.low), (x.high, x.high)], OTHER_COLOR, dashed=True, width=1)
    plot = _ClickablePlot(
        "Measured against predicted",
        (x, y),
        [equal],
        dots,
        hint="The mean launch of each shape. Larger dots take more of the run.",
        legend=_LEGEND,
        size=(480, 360),
    )
    plot.on_click = lambda tip: choose(numbers[tip])
    return plot
