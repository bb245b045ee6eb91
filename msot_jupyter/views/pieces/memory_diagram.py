"""The block diagram of a core's memories, with an arrow for each path."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msot_jupyter.analysis.memory import MemoryLoad, PathLoad
from msot_jupyter.views.palette import unit_color
from msot_jupyter.views.pieces import svg
from msot_jupyter.views.pieces.html import Drawing
from msot_jupyter.views.pieces.numbers import MISSING, byte_size, percent, significant, whole
from msot_jupyter.views.pieces.svg import Point


def _short_count(count: float) -> str:
    power = min((len(f"{count:.0f}") - 2) // 3, 3) if count >= 10_000 else 0
    return significant(count / 1000**power, 3) + ("", "k", "M", "G")[power]


# What the arrows can be labelled with: a field of PathLoad, and how it is written.
METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "Bandwidth (GB/s)": ("gb_per_s", lambda rate: f"{rate:,.{2 if rate < 10 else 1 if rate < 1000 else 0}f}"),
    "Bytes": ("bytes", lambda size: byte_size(size, 3)),
    "Requests": ("requests", _short_count),
}
_MEMORY_COLOR = "#4c7fb8"


class _Route(NamedTuple):
    points: Sequence[Point]  # within its side's panel
    label: Point
    anchor: str = "middle"
    optional: bool = False  # drawn only if it was used


def _level(start: float, end: float, y: float) -> _Route:
    return _Route([(start, y), (end, y)], ((start + end) / 2, y - 11))


# The gaps between boxes have room for two figures, such as "1,023 KiB (1,023 KiB)".
_WIDTH, _GM, _L2, _PANEL = 1000, (4, 50), (196, 286), 296
_INNER, _L0, _UNIT = (442, 492), (638, 688), (834, 934)
_CUBE_BOXES = {
    "L1": (*_INNER, 124, 236),
    "L0A": (*_L0, 124, 168),
    "L0B": (*_L0, 192, 236),
    "CUBE": (*_UNIT, 124, 236),
    "L0C": (*_UNIT, 22, 70),
}
_CUBE_ROUTES = {
    "GM_TO_L1": _level(_L2[1], _INNER[0], 160),
    "L1_TO_GM": _level(_INNER[0], _L2[1], 206),
    "L1_TO_L0A": _level(_INNER[1], _L0[0], 150),
    "L1_TO_L0B": _level(_INNER[1], _L0[0], 218),
    "L0A_TO_CUBE": _level(_L0[1], _UNIT[0], 150),
    "L0B_TO_CUBE": _level(_L0[1], _UNIT[0], 218),
    "CUBE_TO_L0C": _Route([(846, 124), (846, 70)], (838, 97), "end"),
    "L0C_TO_CUBE": _Route([(866, 70), (866, 124)], (874, 97), "start"),
    "L0C_TO_GM": _Route([(_UNIT[0], 32), (_L2[1], 32)], (565, 21)),
    "L0C_TO_L1": _Route([(_UNIT[0], 62), (467, 62), (467, 124)], (565, 51)),
    "GM_TO_L0A": _Route([(_L2[1], 98), (663, 98), (663, 124)], (565, 87), optional=True),
    "GM_TO_L0B": _Route([(_L2[1], 262), (663, 262), (663, 236)], (565, 251), optional=True),
}
_VECTOR_BOXES = {"UB": (*_INNER, 26, 110), "VECTOR": (_L0[0], _L0[0] + 100, 26, 110)}
_VECTOR_ROUTES = {
    "GM_TO_UB": _level(_L2[1], _INNER[0], 54),
    "UB_TO_GM": _level(_INNER[0], _L2[1], 94),
    "UB_TO_VECTOR": _level(_INNER[1], _L0[0], 54),
    "VECTOR_TO_UB": _level(_L0[0], _INNER[1], 94),
}
_SIDES = {"cube": (274, _CUBE_BOXES, _CUBE_ROUTES), "vector": (124, _VECTOR_BOXES, _VECTOR_ROUTES)}


class MemoryDiagram(Drawing):
    """With a baseline, each label reads "comparison (baseline)". Colours are always the comparison's."""

    def __init__(self, load: MemoryLoad, metric: str, baseline: MemoryLoad | None = None) -> None:
        self._loads = [load] if baseline is None else [load, baseline]
        self._field, self._show = METRICS[metric]
        hint = ", as comparison (baseline)" * (baseline is not None)
        if self._field == "gb_per_s":
            hint += ": a core's mean, and between GM and L2 all cores together"
        super().__init__("Memory Workload", metric + hint, self._draw())

    def _draw(self) -> str:
        used = {path.path for load in self._loads for path in load.paths if path.bytes or path.gb_per_s}
        sides = [name for name, (_, _, routes) in _SIDES.items() if used & set(routes)] or ["vector"]
        panels, top = [], 4
        for name in sides:
            height, boxes, routes = _SIDES[name]
            shapes = [
                svg.rect(_PANEL, 0, _WIDTH - _PANEL - 2, height, svg.PANEL, 'rx="6"', svg.BORDER),
                svg.text(_PANEL + 10, 14, f"{name.title()} core", color=svg.MUTED),
                *(self._box(label, *place) for label, place in boxes.items()),
                *(self._arrow(path, at) for path, at in routes.items() if path in used or not at.optional),
            ]
            panels.append(f'<g transform="translate(0 {top})">{"".join(shapes)}</g>')
            top += height + 10
        middle = top / 2
        outer = [
            self._box("GM", *_GM, 4, top - 10),
            self._box("L2", *_L2, 4, top - 10),
            self._arrow("GM_TO_L2", _level(_GM[1], _L2[0], middle - 14)),
            self._arrow("L2_TO_GM", _level(_L2[0], _GM[1], middle + 26)),
        ]
        return svg.document(_WIDTH, top + 24, [*panels, *outer, *_scale(top + 10)])

    def _both(self, figures: Sequence[float | None], show: Callable[[float], str]) -> list[str]:
        first, *baseline = (MISSING if figure is None else show(figure) for figure in figures)
        return [first, *(f"({text})" for text in baseline)]

    def _box(self, name: str, left: float, right: float, top: float, bottom: float) -> str:
        is_unit = name in ("CUBE", "VECTOR")
        shares = [load.l2_hit_rate if name == "L2" else load.utilization.get(name) for load in self._loads]
        lines = [name.title() if is_unit else name]
        if any(share is not None for share in shares):
            lines += ["busy" if is_unit else "hit rate", *self._both(shares, percent)]
        color = unit_color(name) if is_unit else _MEMORY_COLOR
        shapes = [svg.rect(left, top, right - left, bottom - top, color, 'rx="4" fill-opacity="0.22"', color)]
        for at, words in enumerate(lines):
            y = (top + bottom) / 2 + 16 * (at - (len(lines) - 1) / 2)
            shapes.append(
                svg.text((left + right) / 2, y, words, "middle", extra='font-weight="600"' * (at == 0))
            )
        return "".join(shapes)

    def _arrow(self, path: str, route: _Route) -> str:
        found = [next((at for at in load.paths if at.path == path), None) for load in self._loads]
        own, *_ = found
        color, width = svg.BORDER, 1.0
        if own and (own.bytes or own.gb_per_s):
            share = own.peak_share
            color, width = (
                svg.MUTED if share is None else svg.heat(share),
                2.5,
            )
        head = svg.arrow_head(route.points[-2], route.points[-1])
        neck = ((head[1][0] + head[2][0]) / 2, (head[1][1] + head[2][1]) / 2)
        shapes = svg.line([*route.points[:-1], neck], color, width) + svg.line(head, "none", fill=color)
        if any(found):
            label = " ".join(self._both([at and getattr(at, self._field) for at in found], self._show))
            shapes += svg.text(*route.label, label, route.anchor)
        return svg.with_tip(_tip(path, own), shapes, f'data-path="{path}"')


def path_name(path: str) -> str:
    return " → ".join(end.title() if end in ("CUBE", "VECTOR") else end for end in path.split("_TO_"))


def _tip(path: str, load: PathLoad | None) -> str:
    lines = [path_name(path)]
    if load and load.bytes is not None:
        lines.append(f"{whole(load.bytes)} bytes")
    if load and load.gb_per_s is not None:
        share = "" if load.peak_share is None else f", {percent(load.peak_share)} of the peak"
        lines.append(f"{significant(load.gb_per_s)} GB/s{share}")
    return "\n".join(lines)


def _scale(y: float) -> Iterator[str]:
    yield svg.text(_PANEL - 10, y, "Share of the path's peak bandwidth", "end", svg.MUTED)
    steps = [(color, f"{at * 20}–{at * 20 + 20}%") for at, color in enumerate(svg.HEAT)]
    for at, (color, words) in enumerate([*steps, (svg.MUTED, "no known peak")]):
        yield svg.rect(_PANEL + at * 100, y - 3, 22, 6, color)
        yield svg.text(_PANEL + at * 100 + 28, y, words, color=svg.MUTED)
