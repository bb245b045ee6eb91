"""One roofline chart, of one run or of two."""

from collections.abc import Sequence
from math import isclose

from msot_jupyter.analysis.roofline import ridge, roof_at
from msot_jupyter.trace import RooflinePoint
from msot_jupyter.views.palette import OTHER_COLOR
from msot_jupyter.views.pieces.numbers import MISSING, percent, significant
from msot_jupyter.views.pieces.plot import SERIES_COLORS, Arrow, Axis, Curve, Dot, Plot, log_axis, ring_radius


def can_plot(point: RooflinePoint) -> bool:
    """A log axis has no zero."""
    return min(point.intensity, point.tops, point.tb_per_s, point.peak_tops) > 0


def roofline_chart(
    title: str, points: Sequence[RooflinePoint], baseline: Sequence[RooflinePoint] = ()
) -> Plot:
    """A baseline's dots are hollow, with an arrow to the point of the same name; its roofs are dashed.

    At least one of the points must be one that `can_plot`.
    """
    points, baseline = list(filter(can_plot, points)), list(filter(can_plot, baseline))
    both = [*points, *baseline]
    names = list(dict.fromkeys(point.name for point in both))
    colors = {name: SERIES_COLORS[at % len(SERIES_COLORS)] for at, name in enumerate(names)}
    x = log_axis("Arithmetic intensity (Ops/Byte)", [at for p in both for at in (p.intensity, ridge(p))])
    y = log_axis("Performance (TOps/s)", [at for p in both for at in (p.tops, p.peak_tops)])

    roofs = {(p.name, p.tb_per_s, p.peak_tops): (p, True) for p in baseline}
    roofs |= {(p.name, p.tb_per_s, p.peak_tops): (p, False) for p in points}
    curves = _roof_curves(list(roofs.values()), colors, x, y)
    dots = []
    for group, hollow in ((baseline, True), (points, False)):
        for at, point in enumerate(group):
            # Points often coincide. Then they are rings round each other, and each tip gives them all.
            same = [other for other in group if _coincide(point, other)]
            radius = ring_radius(sum(_coincide(point, other) for other in group[at + 1 :]))
            tip = "\n\n".join(_tip(other, " (baseline)" * hollow) for other in same)
            dots.append(Dot(point.intensity, point.tops, colors[point.name], tip, radius, hollow))
    arrows = [
        Arrow((old.intensity, old.tops), (new.intensity, new.tops), colors[new.name])
        for old in baseline
        for new in points
        if old.name == new.name
    ]
    hint = f"peak {significant(both[0].peak_tops)} TOps/s: {both[0].peak_name}"
    return Plot(title, (x, y), curves, dots, arrows, hint=hint, legend=list(colors.items()))


def _roof_curves(
    roofs: Sequence[tuple[RooflinePoint, bool]], colors: dict[str, str], x: Axis, y: Axis
) -> list[Curve]:
    slopes, flats = [], {}
    for at, (point, dashed) in enumerate(roofs):
        # A slope that others will cover is wider, so that its colour shows along their sides.
        covering = sum(isclose(point.tb_per_s, other.tb_per_s, rel_tol=0.03) for other, _ in roofs[at + 1 :])
        ends = max(x.low, y.low / point.tb_per_s), ridge(point)
        line = [(end, roof_at(point, end)) for end in ends]
        slopes.append(Curve(line, colors[point.name], dashed, width=2 + 2.5 * covering))
        first_ridge = min(ridge(other) for other, _ in roofs if other.peak_tops == point.peak_tops)
        flat = [(first_ridge, point.peak_tops), (x.high, point.peak_tops)]
        flats[point.peak_tops] = Curve(flat, OTHER_COLOR, dashed)
    return [*slopes, *flats.values()]


def _coincide(a: RooflinePoint, b: RooflinePoint) -> bool:
    return isclose(a.intensity, b.intensity, rel_tol=0.05) and isclose(a.tops, b.tops, rel_tol=0.05)


def _tip(point: RooflinePoint, suffix: str) -> str:
    return (
        f"{point.name}{suffix}\n"
        f"Bandwidth: {significant(point.tb_per_s)} TB/s\n"
        f"Arithmetic Intensity: {significant(point.intensity)} Ops/Byte\n"
        f"Performance: {significant(point.tops)} TOps/s\n"
        f"Performance Ratio: {MISSING if point.ratio is None else percent(point.ratio)}"
    )
