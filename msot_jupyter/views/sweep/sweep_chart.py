"""A sweep's durations as a chart."""

from collections.abc import Sequence

from msot_jupyter.analysis.summary import microseconds
from msot_jupyter.analysis.trials import Trials
from msot_jupyter.views.palette import COMPARISON_COLOR
from msot_jupyter.views.pieces.bar_chart import Bar, BarChart
from msot_jupyter.views.pieces.plot import (
    SERIES_COLORS,
    Axis,
    Curve,
    Dot,
    Plot,
    linear_axis,
    log_axis,
    ring_radius,
)
from msot_jupyter.views.view import View

_MOST_DOTS = 48  # each is a widget of its own
_MOST_BARS = 12
_LEAST_TICK_GAP = 0.15  # of an axis
_WIDE_RANGE = 20  # of durations, past which a linear axis would flatten the best ones
_MARGIN = 0.06  # of an axis, beyond the first and last values


def sweep_chart(trials: Trials) -> View:
    """Curves along the number that has the most values; bars if no number is varied."""
    for across in trials.numeric_names():
        if len({trials.configs[at][across] for at in trials.ranking}) > 1:
            return _curves(trials, across)
    bars = [
        Bar(
            trials.label(at),
            [trials.share_of_top_speed(at)],
            _time(trials, at),
            _tip(trials, at),
            COMPARISON_COLOR,
        )
        for at in trials.ranking[:_MOST_BARS]
    ]
    return BarChart("Speed", bars, hint="as a share of the fastest's")


def _time(trials: Trials, number: int) -> str:
    return microseconds(trials.outcomes[number].duration_us or 0)


def _tip(trials: Trials, number: int) -> str:
    return f"No.{number}: {_time(trials, number)}\n{trials.label(number)}"


def _curves(trials: Trials, across: str) -> Plot:
    series, hidden, count = [], [], 1
    for name, values in trials.varied.items():
        if name != across and count * len(values) <= len(SERIES_COLORS):
            series.append(name)
            count *= len(values)
        elif name != across:
            hidden.append(name)
    fastest = trials.fastest_by(across, series)
    colors = dict(zip(fastest, SERIES_COLORS, strict=False))
    place = {
        at: (float(trials.configs[at][across]), trials.outcomes[at].duration_us or 0)
        for numbers in fastest.values()
        for at in numbers
    }
    dots = [
        Dot(*place[at], colors[label], _tip(trials, at), *((ring_radius(2), True) if ring else (4,)))
        for ring in (True, False)
        for label, numbers in fastest.items()
        for at in numbers
        if at == trials.best or (not ring and (len(place) <= _MOST_DOTS or len(numbers) == 1))
    ]
    curves = [Curve([place[at] for at in numbers], colors[label]) for label, numbers in fastest.items()]
    xs, times = zip(*place.values(), strict=True)
    is_wide = max(times) > _WIDE_RANGE * min(times) > 0
    y = log_axis("Duration (µs)", times) if is_wide else linear_axis("Duration (µs)", max(times) * 1.08)
    return Plot(
        f"Duration by {across}",
        (_axis_of(across, sorted(set(xs))), y),
        [curve for curve in curves if len(curve.points) > 1],
        dots,
        hint=f"each point is the best over {', '.join(hidden)}" if hidden else "",
        legend=list(colors.items()) if series else (),
    )


def _axis_of(name: str, values: Sequence[float]) -> Axis:
    """Its ticks are values that were tried. Sizes that keep doubling get a logarithmic axis."""
    is_log = values[0] > 0 and values[len(values) // 2] < (values[0] + values[-1]) * 0.45
    tight = Axis(name, values[0], values[-1], (), log=is_log)
    ticks = [values[0]]
    for value in values[1:]:
        if tight.place(value) - tight.place(ticks[-1]) > _LEAST_TICK_GAP:
            ticks.append(value)
    return Axis(name, tight.value(-_MARGIN), tight.value(1 + _MARGIN), ticks, log=is_log)
