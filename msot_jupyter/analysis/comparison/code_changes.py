"""How the code of two runs differs."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from msot_jupyter.analysis.comparison import Pair
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import SourceFile

MOST_LINES = 10_000  # of one file. Matching can take time with the square of this
_CONTEXT = 3
_SHOWN_WHOLE = 60  # a file of no more lines keeps all those that did not change
_MOST_WORDS = 300
_WORD = re.compile(r"\w+|\W")


class DiffLine(NamedTuple):
    sign: str  # "-" only in the baseline, "+" only in the other, " " in both, "…" for lines left out
    baseline_line: int | None
    other_line: int | None
    text: str
    changed: Sequence[tuple[int, int]] = ()  # the spans of `text` that differ from its counterpart


class FileDiff(NamedTuple):
    baseline: str | None  # its name. None if only the other run has such a file
    other: str | None
    lines: Sequence[DiffLine] | None  # empty if they are the same; None if they are too long to match


def source_diffs(pair: Pair) -> list[FileDiff]:
    """The first pair is the code that each run started from. Empty unless both runs hold their source."""
    old, new = map(_files, pair)
    if not (old and new):
        return []
    matched: list[tuple[SourceFile | None, SourceFile | None]] = [(old.pop(0), new.pop(0))]
    # Files are paired by name or by content. Any that are left are paired in order.
    for file in old.copy():
        same = next((at for at in new if at.name == file.name or at.lines == file.lines), None)
        if same:
            old.remove(file)
            new.remove(same)
            matched.append((file, same))
    return [
        FileDiff(a and a.name, b and b.name, _lines((a and a.lines) or (), (b and b.lines) or ()))
        for a, b in [*matched, *zip_longest(old, new)]
    ]


def _files(run: Run) -> list[SourceFile]:
    """Those whose text is known. The one that the first instruction was called from comes first."""
    sources = run.trace.sources
    top = [*sources.stack(0)][-1].file if sources.sites else 0
    order = sorted(range(len(sources.files)), key=lambda at: at != top)
    return [sources.files[at] for at in order if sources.files[at].lines]


def _lines(old: Sequence[str], new: Sequence[str]) -> list[DiffLine] | None:
    longest = max(len(old), len(new))
    if list(old) == list(new):
        return []
    if longest > MOST_LINES:
        return None
    lines: list[DiffLine] = []
    context = _CONTEXT if longest > _SHOWN_WHOLE else longest
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        lines += [DiffLine("…", None, None, "")] * bool(lines)
        for tag, a, a_stop, b, b_stop in group:
            if tag == "equal":
                lines += [DiffLine(" ", at + 1, at - a + b + 1, old[at]) for at in range(a, a_stop)]
                continue
            gone, come = old[a:a_stop], new[b:b_stop]
            alike = len(gone) == len(come)
            lines += [
                DiffLine("-", a + at + 1, None, text, list(_changed(text, come[at])) if alike else ())
                for at, text in enumerate(gone)
            ]
            lines += [
                DiffLine("+", None, b + at + 1, text, list(_changed(text, gone[at])) if alike else ())
                for at, text in enumerate(come)
            ]
    return lines


def _changed(text: str, counterpart: str) -> Iterator[tuple[int, int]]:
    words, others = _WORD.findall(text), _WORD.findall(counterpart)
    if max(len(words), len(others)) <= _MOST_WORDS:
        for tag, first, stop, _, _ in SequenceMatcher(None, words, others, autojunk=False).get_opcodes():
            if tag != "equal" and stop > first:
                yield len("".join(words[:first])), len("".join(words[:stop]))
