"""instruction_cycle_consumption.html: a pie chart that needs no script and no network."""

from collections.abc import Mapping
from html import escape
from math import cos, sin, tau

_GOLDEN_ANGLE = 137.5  # between the hues of neighbours, so that any number of slices differ

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Instruction Cycle Consumption</title>
<style>
:root {{ color-scheme: light dark; font: 15px system-ui, sans-serif }}
h1 {{ font-size: 1.3rem; text-align: center }}
main {{ display: flex; flex-wrap: wrap; gap: 2rem; justify-content: center; align-items: center }}
svg {{ width: min(24rem, 90vw) }}
path {{ stroke: Canvas; stroke-width: .005 }}
path:hover {{ opacity: .75 }}
td, th {{ padding: .15rem .6rem; text-align: right; font-variant-numeric: tabular-nums }}
tr > :first-child {{ text-align: left }}
</style>
<h1>Instruction Cycle Consumption</h1>
<main>
<svg viewBox="-1.02 -1.02 2.04 2.04" role="img" aria-label="Each instruction's share of the cycles">
{slices}
</svg>
<table>
<tr><th>Instruction</th><th>Cycles</th><th>Share</th></tr>
{rows}
</table>
</main>
</html>
"""


def pie_chart(cycles_by_name: Mapping[str, int]) -> str:
    """The page, with the largest slice first, clockwise from the top."""
    total = sum(cycles_by_name.values()) or 1
    slices, rows, turn = [], [], 0.0
    for at, (name, cycles) in enumerate(sorted(cycles_by_name.items(), key=lambda item: -item[1])):
        share, color = cycles / total, f"hsl({(205 + at * _GOLDEN_ANGLE) % 360:.0f} 60% 52%)"
        # Two arcs, since one cannot draw a whole circle.
        arcs = "A1,1 0 0 1 ".join(_point(turn + part * share) for part in (0, 0.5, 1))
        title = f"<title>{escape(name)}: {cycles:,} cycles, {share:.1%}</title>"
        slices.append(f'<path d="M0,0 L{arcs}Z" fill="{color}">{title}</path>')
        label = f'<span style="color: {color}">■</span> {escape(name)}'
        rows.append(f"<tr><td>{label}</td><td>{cycles:,}</td><td>{share:.1%}</td></tr>")
        turn += share
    return _PAGE.format(slices="\n".join(slices), rows="\n".join(rows))


def _point(turn: float) -> str:
    return f"{sin(tau * turn):.5f},{-cos(tau * turn):.5f} "
