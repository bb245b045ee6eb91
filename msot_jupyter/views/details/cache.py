"""The Cache view: heat maps of the hits and the misses of L2's lines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msot_jupyter.analysis.cache import CacheLoad, cache_loads, missed_by
from msot_jupyter.analysis.line_figures import place_name
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.details.section import Section, frame
from msot_jupyter.views.pieces import svg
from msot_jupyter.views.pieces.html import Drawing, Stack
from msot_jupyter.views.pieces.numbers import percent
from msot_jupyter.views.pieces.table import Column, table
from msot_jupyter.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_PER_ROW, _CELL, _TALLEST = 128, 4, 512
_MOST_CELLS = 1500  # only so many of the largest get a tip, since a tip makes a cell ten times as long
_MOST_ROWS = 20


class Cache(Section):
    """`table` has a row for each line of L2."""

    topic = "cache"

    @property
    def table(self) -> pd.DataFrame:
        return frame(cache_loads(self.run), CacheLoad)

    def pieces(self, run: Run) -> list[View]:
        whole = run.whole  # the map is not collected by core
        loads = cache_loads(whole)
        if not loads:
            return []
        columns = [
            Column("Cache line", "line", str),
            Column("Hits", "hits"),
            Column("Misses", "misses"),
            Column("Share of misses", "miss_share", percent, bar=True),
            Column("Missed by", lambda at: ", ".join(place_name(run, p) for p in missed_by(whole, at.line))),
        ]
        maps = [
            _heat_map("Hits", [(at.line, at.hits, at.hit_share or 0) for at in loads]),
            _heat_map("Misses", [(at.line, at.misses, at.miss_share or 0) for at in loads]),
        ]
        return [Stack(maps, across=True), table("Lines that miss most", loads[:_MOST_ROWS], columns)]


def _heat_map(title: str, lines: Sequence[tuple[int, int, float]]) -> Drawing:
    rows = max(line for line, _, _ in lines) // _PER_ROW + 1
    height = min(2 * _CELL, _TALLEST / rows)
    used = sorted((line for line in lines if line[1] > 0), key=lambda line: -line[1])
    shapes = [svg.rect(0, 0, _PER_ROW * _CELL, rows * height, svg.GRID)]
    squares = dict.fromkeys(svg.HEAT, "")
    for rank, (line, count, share) in enumerate(used):
        color, (row, column) = svg.heat(count / used[0][1]), divmod(line, _PER_ROW)
        if rank < _MOST_CELLS:
            cell = svg.rect(column * _CELL, row * height, _CELL, height, color)
            shapes.append(svg.with_tip(f"Line {line}: {count:,}, {percent(share)} of all", cell))
        else:
            squares[color] += f"M{column * _CELL} {row * height:g}h{_CELL}v{height:g}h-{_CELL}"
    shapes += [svg.path(steps, color) for color, steps in squares.items() if steps]
    hint = f"{_PER_ROW} lines a row, from blue for few to red for {used[0][1]:,}" if used else "none"
    return Drawing(title, hint, svg.document(_PER_ROW * _CELL, rows * height, shapes))
