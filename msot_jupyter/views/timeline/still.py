"""The timeline as an SVG picture of a bounded size."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby
from math import ceil, floor, log10

import numpy as np

from msot_jupyter.analysis.density import Shares, coarsen
from msot_jupyter.analysis.lanes import Layout
from msot_jupyter.trace import Role
from msot_jupyter.views.palette import unit_color
from msot_jupyter.views.timeline.parts import core_label

_WIDTH, _LEFT, _PLOT, _RULER, _ROW = 960, 180, 768, 26, 18
_MAX_LANES = 18
_MAX_SLICES = 600  # above this, lanes are shaded by how busy they are
_BINS, _SHADES = 256, 8
_LETTER_WIDTH = 6.6
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def timeline_svg(layout: Layout, density: Shares) -> str:
    numbers = _lanes_to_show(layout)
    shown = [layout.lanes[number] for number in numbers]
    one_by_one = np.diff(layout.lane_bounds)[numbers].sum() <= _MAX_SLICES
    shades = np.ceil(coarsen(density[numbers], len(shown) * _BINS) * _SHADES - 1e-6).astype(int)
    body = []
    y = _RULER
    for at, lane in enumerate(shown):
        if at == 0 or shown[at - 1].core != lane.core:
            body.append(f'<path d="M0 {y}H{_WIDTH}" stroke="#d5d5d5"/>')
            body.append(_text(6, y + 14, core_label(layout.trace.cores[lane.core]), 100, 'font-weight="600"'))
        body.append(_text(_LEFT - 8, y + 14, lane.unit, 76, 'text-anchor="end"'))
        depth = min(lane.stop_track - lane.first_track, 3) if one_by_one else 1
        body.append(f'<g color="{unit_color(lane.unit)}" fill="currentColor">')
        if one_by_one:
            for level in range(depth):
                body.extend(_slices(layout, lane.first_track + level, y + level * _ROW + 2))
        else:
            body.extend(_shading(shades[at].tolist(), y + 2))
        body.append("</g>")
        y += depth * _ROW + 2
    grid = "".join(_ruler(layout, y))
    if hidden := len(layout.lanes) - len(shown):
        body.append(_text(6, y + 14, f"and {hidden:,} more lanes", _WIDTH, 'fill="#666"'))
        y += _ROW
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 4}" '
        f'viewBox="0 0 {_WIDTH} {y + 4}" font-family="sans-serif" font-size="11" fill="#222">'
        f'<rect width="100%" height="100%" fill="#fff"/>{grid}{"".join(body)}</svg>'
    )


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
        yield f'<path d="M{x:.1f} 6V{bottom}" stroke="#e6e6e6"/>'
        label = f"{number * step:,.{max(0, -floor(log10(step) + 1e-9))}f} µs"
        if x + 4 + len(label) * _LETTER_WIDTH < _WIDTH:
            yield _text(x + 4, 17, label, _WIDTH, 'fill="#666"')


def _slices(layout: Layout, track: int, y: int) -> Iterator[str]:
    for at in range(layout.tracks[track], layout.tracks[track + 1]):
        kind = layout.events.kinds[layout.kind[at]]
        x = _x(layout, layout.start[at])
        width = max(_x(layout, layout.end[at]) - x - 0.6, 0.8)
        waits = kind.role == Role.WAIT
        faint = ' opacity=".18"' if waits else ""
        yield f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{_ROW - 2}"{faint}/>'
        if width > 8 + 4 * _LETTER_WIDTH:
            ink = f'text-anchor="middle" fill="{"#555" if waits else "#fff"}"'
            yield _text(x + width / 2, y + 12, kind.name, width - 8, ink)


def _shading(shades: list[int], y: int) -> Iterator[str]:
    step = _PLOT // len(shades)
    paths: dict[int, str] = {}
    x = _LEFT
    for shade, run in groupby(shades):
        width = len(list(run)) * step
        paths[shade] = paths.get(shade, "") + f"M{x} 0h{width}"
        x += width
    for shade, path in sorted(paths.items()):
        if shade:
            yield (
                f'<path d="{path}" transform="translate(0 {y + _ROW // 2 - 1})" stroke="currentColor" '
                f'stroke-width="{_ROW - 2}" opacity="{0.25 + 0.75 * shade / _SHADES:.2f}"/>'
            )


def _text(x: float, y: float, text: str, room: float, attributes: str) -> str:
    letters = int(room / _LETTER_WIDTH)
    fitted = text if len(text) <= letters else text[: letters - 1] + "…"
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(_NOT_XML.sub(" ", fitted))}</text>'
