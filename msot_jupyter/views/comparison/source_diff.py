"""The lines that differ between the code of two runs."""

from __future__ import annotations

from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from msot_jupyter.analysis.comparison import Pair
from msot_jupyter.analysis.comparison.code_changes import MOST_LINES, DiffLine, FileDiff, source_diffs
from msot_jupyter.views.comparison.style import STYLE
from msot_jupyter.views.details.section import frame
from msot_jupyter.views.pieces.html import Html, Stack, heading_html, notice, styled
from msot_jupyter.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 2000  # lines of one file
_MOST_IN_A_STILL = 80


class SourceDiff(View):
    """`table` has a row for each line that is shown: sign, baseline_line, other_line, text."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair

    @cached_property
    def _diffs(self) -> list[FileDiff]:
        return source_diffs(self._pair)

    @property
    def table(self) -> pd.DataFrame:
        lines = frame([line for diff in self._diffs for line in diff.lines or ()], DiffLine)
        return lines.drop(columns="changed").astype({"baseline_line": "Int64", "other_line": "Int64"})

    def glance(self) -> list[View]:
        """For the still of the whole comparison."""
        return [_listing(diff, _MOST_IN_A_STILL) for diff in self._diffs[:1] if diff.lines]

    def _stack(self) -> Stack:
        if not self._diffs:
            return Stack([notice("There is no code to compare: the two runs do not both hold their source.")])
        listings = [_listing(diff, _MOST_SHOWN) for diff in self._diffs if diff.lines != []]
        same = "The code is the same in both runs. Any difference comes from its variables or its options."
        return Stack(listings or [notice(same)])

    def build(self) -> Any:
        return self._stack().build()

    def still(self) -> str:
        return styled(self._stack().still())

    def text(self) -> str:
        return self._stack().text()


def _listing(diff: FileDiff, most: int) -> Html:
    title = f"{diff.baseline or 'nothing'} → {diff.other or 'nothing'}"
    if diff.lines is None:
        return notice(f"{title}: the files differ, but past {MOST_LINES:,} lines they are not matched.")
    lines = diff.lines[:most]
    hint = "− only in the baseline, + only in the comparison"
    hint += f"; the first {most:,} of {len(diff.lines):,} lines" * (len(diff.lines) > most)
    rows = "".join(
        f'<tr data-sign="{line.sign}"><td class="msot-number">{line.baseline_line or ""}</td>'
        f'<td class="msot-number">{line.other_line or ""}</td><td>{line.sign.replace("-", "−")}</td>'
        # Without styles, as on GitHub, only these keep the code on the left and indented.
        f'<td class="msot-code"><div align="left"><pre>{_marked(line)}</pre></div></td></tr>'
        for line in lines
    )
    html = (
        f'<div>{STYLE}{heading_html(title, hint)}<div class="msot-scroll">'
        f'<table class="msot-table msot-source msot-diff"><tbody>{rows}</tbody></table></div></div>'
    )
    return Html(html, "\n".join([title, *(f"{line.sign} {line.text}".rstrip() for line in lines)]))


def _marked(line: DiffLine) -> str:
    pieces: list[str] = []
    done = 0
    for start, stop in line.changed:
        pieces += escape(line.text[done:start]), f"<mark>{escape(line.text[start:stop])}</mark>"
        done = stop
    return "".join([*pieces, escape(line.text[done:])])
