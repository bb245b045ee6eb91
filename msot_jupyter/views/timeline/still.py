"""The timeline as an SVG picture of a bounded size."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import ceil, floor, log10

import numpy as np

from msot_jupyter.analysis.density import Shares, coarsen
from msot_jupyter.analysis.lanes import Layout
from msot_jupyter.trace import Role
from msot_jupyter.views.palette import unit_color
from msot_jupyter.views.pieces import svg
from msot_jupyter.views.timeline.parts import core_label

_WIDTH, _LEFT, _PLOT, _RULER, _ROW = 960, 188, 768, 26, 18
_MAX_LANES = 18
_MAX_SLICES = 600  # above this, lanes are shaded by how busy they are
_BINS, _SHADES = 256, 8


def timeline_svg(layout: Layout, density: Shares) -> str:
    numbers = _lanes_to_show(layout)
    shown = [layout.lanes[number] for number in numbers]
    one_by_one = np.diff(layout.lane_bounds)[numbers].sum() <= _MAX_SLICES
    shades = np.ceil(coarsen(density[numbers], len(shown) * _BINS) * _SHADES - 1e-6).astype(int)
    body = []
    y = _RULER
    for at, lane in enumerate(shown):
        middle, color = y + 1 + _ROW / 2, unit_color(lane.unit)
        if at == 0 or shown[at - 1].core != lane.core:
            core = _fitted(core_label(layout.trace.cores[lane.core]), 110)
            body.append(svg.line([(0, y), (_WIDTH, y)], svg.BORDER))
            body.append(svg.text(6, middle, core, extra='font-weight="600"'))
        body.append(svg.text(_LEFT - 8, middle, _fitted(lane.unit, 76), "end"))
        depth = min(lane.stop_track - lane.first_track, 3) if one_by_one else 1
        if one_by_one:
            for level in range(depth):
                body.extend(_slices(layout, lane.first_track + level, y + level * _ROW + 2, color))
        else:
            body.extend(_shading(shades[at].tolist(), y + 2, color))
        y += depth * _ROW + 2
    grid = list(_ruler(layout, y))
    if hidden := len(layout.lanes) - len(shown):
        body.append(svg.text(6, y + 10, f"and {hidden:,} more lanes", color=svg.MUTED))
        y += _ROW
    return svg.document(_WIDTH, y + 4, [*grid, *body])


def _lanes_to_show(layout: Layout) -> list[int]:
    """Whole cores while they fit: the first of each kind, then the second of each kind, and so on."""
    seen: Counter[str] = Counter()
    cores = []
    for core, lanes in groupby(range(len(layout.lanes)), lambda at: layout.lanes[at].core):
        kind = re.sub(r"\d+", "", layout.trace.cores[core])
        seen[kind] += 1
        cores.append((seen[kind], list(lanes)))
    chosen: list[int] = []
    for _, numbers in sorted(cores):
        if chosen and len(chosen) + len(numbers) > _MAX_LANES:
            break
        chosen += numbers[:_MAX_LANES]
    return sorted(chosen)


def _x(layout: Layout, tick: float) -> float:
    start, end = layout.extent
    return _LEFT + (tick - start) / (end - start) * _PLOT


def _ruler(layout: Layout, bottom: int) -> Iterator[str]:
    per_us = layout.trace.ticks_per_us
    start, end = (tick / per_us for tick in layout.extent)
    power = floor(log10((end - start) / 7))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if (end - start) / (n * 10.0**power) <= 8)
    for number in range(ceil(start / step), floor(end / step) + 1):
        x = _x(layout, number * step * per_us)
        yield svg.line([(x, 6), (x, bottom)], svg.GRID)
        label = f"{number * step:,.{max(0, -floor(log10(step) + 1e-9))}f} µs"
        if x + 4 + len(label) * svg.LETTER_WIDTH < _WIDTH:
            yield svg.text(x + 4, 13, label, color=svg.MUTED)


def _slices(layout: Layout, track: int, y: int, color: str) -> Iterator[str]:
    bars, labels = {False: "", True: ""}, []
    for at in range(layout.tracks[track], layout.tracks[track + 1]):
        kind = layout.events.kinds[layout.kind[at]]
        x, waits = _x(layout, layout.start[at]), kind.role == Role.WAIT
        width = max(_x(layout, layout.end[at]) - x - 0.6, 0.8)
        bars[waits] += _bar(x, y, width)
        if width > 8 + 4 * svg.LETTER_WIDTH:
            name, ink = _fitted(kind.name, width - 8), svg.MUTED if waits else "#fff"
            labels.append(svg.text(x + width / 2, y + 8, name, "middle", ink))
    yield from (svg.path(steps, color, 'opacity=".18"' * waits) for waits, steps in bars.items() if steps)
    yield from labels


def _shading(shades: list[int], y: int, color: str) -> Iterator[str]:
    bars: dict[int, str] = {}
    x = _LEFT
    for shade, run in groupby(shades):
        width = len(list(run)) * (_PLOT // len(shades))
        bars[shade] = bars.get(shade, "") + _bar(x, y, width)
        x += width
    for shade, steps in sorted(bars.items()):
        if shade:
            yield svg.path(steps, color, f'opacity="{0.25 + 0.75 * shade / _SHADES:.2f}"')


def _bar(x: float, y: int, width: float) -> str:
    return f"M{x:.4g} {y}h{width:.4g}v{_ROW - 2}H{x:.4g}"


def _fitted(words: str, pixels: float) -> str:
    return svg.shortened(words, int(pixels / svg.LETTER_WIDTH))
