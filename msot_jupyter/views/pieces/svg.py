"""SVG that follows the theme: inline through the page's variables, and in an <img> through its own."""

import re
from collections.abc import Iterable, Sequence
from html import escape

TEXT = "var(--msot-text,#212121)"
MUTED = "var(--msot-muted,#636363)"
GRID = "var(--msot-grid,#e9e9e9)"
BORDER = "var(--msot-border,#cecece)"
PANEL = "var(--msot-panel,#f4f4f4)"
BACKGROUND = "var(--msot-background,#fff)"
# For each fifth of a scale. They stand out on a light and on a dark ground.
HEAT = ("#4c9be8", "#3fb5a3", "#c9b227", "#f08a24", "#e5383b")
# Generous for 12-pixel type, since the reader's font is not known.
LETTER_WIDTH = 7.4

_XMLNS = 'xmlns="http://www.w3.org/2000/svg"'
_DARK_PICTURE = (
    "<style>@media (prefers-color-scheme:dark){svg:root{--msot-text:#e4e4e4;--msot-muted:#aaa;"
    "--msot-grid:#353535;--msot-border:#4c4c4c;--msot-panel:#2b2b2b;--msot-background:#212121}}</style>"
)

Point = tuple[float, float]

_NOT_XML = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def heat(share: float) -> str:
    return HEAT[min(max(int(share * len(HEAT)), 0), len(HEAT) - 1)]


def document(width: float, height: float, parts: Iterable[str]) -> str:
    return (
        f'<svg {_XMLNS} class="msot-svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" font-family="sans-serif" font-size="12">'
        f"{_DARK_PICTURE}{rect(0, 0, width, height, BACKGROUND)}{''.join(parts)}</svg>"
    )


def swatch(color: str) -> str:
    return f'<svg {_XMLNS} width="10" height="10"><rect width="10" height="10" rx="2" fill="{color}"/></svg>'


def shortened(words: str, letters: int) -> str:
    return words if len(words) <= letters else words[: letters - 1] + "…"


def _xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))


def text(x: float, y: float, words: str, anchor: str = "start", color: str = TEXT, extra: str = "") -> str:
    """`y` is the middle of the line."""
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
    return f'<text {place} style="fill:{color}" {extra}>{_xml(words)}</text>'


def rect(
    x: float, y: float, width: float, height: float, fill: str, extra: str = "", stroke: str = "none"
) -> str:
    size = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {size} style="fill:{fill};stroke:{stroke}" {extra}/>'


def line(points: Sequence[Point], color: str, width: float = 1, extra: str = "", fill: str = "none") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" style="stroke:{color};fill:{fill}" stroke-width="{width:g}" {extra}/>'


def path(steps: str, fill: str, extra: str = "") -> str:
    """One element for many shapes of one colour, which keeps a picture small."""
    return f'<path d="{steps}" style="fill:{fill}" {extra}/>'


def with_tip(tip: str, shapes: str, extra: str = "") -> str:
    return f"<g {extra}><title>{_xml(tip)}</title>{shapes}</g>"


def arrow_head(tail: Point, tip: Point, size: float = 9) -> list[Point]:
    """A closed triangle at `tip`."""
    end, step = complex(*tip), complex(*tip) - complex(*tail)
    step *= size / abs(step)
    corners = (end, end - step * (1 + 0.5j), end - step * (1 - 0.5j), end)
    return [(corner.real, corner.imag) for corner in corners]
