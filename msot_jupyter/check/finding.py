"""A fault in a model, and how the repeats of one become a single finding."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.ir.columns import Index, run_starts
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.source_code import Location

ERROR, WARNING = "error", "warning"
NOT_CHECKED_KIND = "not checked"
# Past this many lines with one kind of fault, the rest count as repeats of the last.
MOST_OF_A_KIND = 200
_MOST_CORE_SPANS, _MOST_FRAMES = 6, 3


class Fault(NamedTuple):
    """A kind of finding."""

    check: str  # memcheck, racecheck, initcheck or synccheck
    severity: str
    kind: str


class Wording(NamedTuple):
    problem: str
    cure: str
    tensor: str = ""
    cause: int | None = None  # the row of another instruction that the problem names


@dataclass(frozen=True, eq=False)
class Finding:
    check: str
    severity: str
    message: str  # what is wrong, on which cores and how often, and the cure
    line: int
    kind: str
    file: str
    other_line: int | None  # where two instructions are involved
    other_file: str
    tensor: str
    cores: str
    count: int
    code: tuple[str, ...]  # the lines involved and their callers, each with its file, number and text
    example: tuple[int, ...]  # the rows of the Program that the message describes, that of `line` first
    rows: Index = field(repr=False)  # of every repeat

    @property
    def is_error(self) -> bool:
        return self.severity == ERROR

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity} ({self.check}): {self.message}"


def merged(
    program: Program,
    fault: Fault,
    word: Callable[[int], Wording],
    row: Index,
    other: Index | None = None,
    variant: NDArray[Any] | None = None,
) -> Iterator[Finding]:
    """One finding for each line of `row`, line of `other` and `variant`. `word` takes an index into these."""
    sides = [row] if other is None else [row, other]
    for members in by_lines(program, row, other, variant):
        wording = word(first := int(members[0]))
        example = tuple(int(side[first]) for side in sides) + (
            () if wording.cause is None else (wording.cause,)
        )
        rows = np.concatenate([side.take(members) for side in sides])
        count = int(np.count_nonzero(run_starts(row.take(members))))
        yield finding(program, fault, wording, example, rows, count)


def by_lines(program: Program, row: Index, other: Index | None, variant: NDArray[Any] | None) -> list[Index]:
    """The positions that share a line of `row`, a line of `other` and a `variant`, each group by row."""
    if not len(row):
        return []
    sides = [row] if other is None else [row, other]
    numbers: dict[tuple[int, int], int] = {}
    line = np.array([numbers.setdefault(site[:2], len(numbers)) for site in program.sources.sites])
    keys = [line.take(program.site.take(side)) for side in sides] + ([] if variant is None else [variant])
    order = np.lexsort((*sides[::-1], *keys))
    starts = np.flatnonzero(run_starts(*(key.take(order) for key in keys)))
    return np.split(order, starts[1:MOST_OF_A_KIND])


def finding(
    program: Program, fault: Fault, wording: Wording, example: tuple[int, ...], rows: Index, count: int
) -> Finding:
    """At the lines of the `example` rows."""
    cores = [program.cores[core] for core in np.flatnonzero(np.bincount(program.core.take(rows))).tolist()]
    code = [line for row in example for line in site_code(program, int(program.site[row]))]
    places = [program.place(row) for row in example]
    return finding_at(fault, wording, places, code, rows, cores=cores, count=count, example=example)


def finding_at(
    fault: Fault,
    wording: Wording,
    places: Sequence[Location],
    code: Iterable[str],
    rows: Index,
    *,
    cores: Iterable[str] = (),
    count: int = 1,
    example: tuple[int, ...] = (),
) -> Finding:
    place, *others = places
    names = core_list(cores)
    where = " ".join(filter(None, [f"{count:,} times" * (count > 1), names and f"on {names}"]))
    return Finding(
        fault.check,
        fault.severity,
        f"{wording.problem}{f' ({where})' * bool(where)}; {wording.cure}",
        place.line,
        fault.kind,
        place.file,
        others[0].line if others else None,
        others[0].file if others else "",
        wording.tensor.strip("`"),
        names,
        count,
        tuple(dict.fromkeys(code)),
        example,
        rows,
    )


def site_code(program: Program, site: int) -> Iterator[str]:
    """A line of code, and then its callers."""
    for depth in range(_MOST_FRAMES):
        yield f"{'called from ' * bool(depth)}{program.code.location(site)}"
        if (site := program.sources.sites[site].caller) < 0:
            return


def core_list(names: Iterable[str]) -> str:
    """As in "AIC0, AIV0-47"."""
    parts = [re.split(r"(0|[1-9]\d*)$", name) for name in names if name]
    numbered = sorted((part[0], int(part[1])) for part in parts if len(part) > 1)
    spans = sorted(part[0] for part in parts if len(part) == 1)
    for (prefix, _), run in groupby(enumerate(numbered), lambda item: (item[1][0], item[1][1] - item[0])):
        first, *rest = (number for _, (_, number) in run)
        spans.append(f"{prefix}{first}-{rest[-1]}" if rest else f"{prefix}{first}")
    return ", ".join(spans[:_MOST_CORE_SPANS]) + " and others" * (len(spans) > _MOST_CORE_SPANS)


def size_text(size: float) -> str:
    """Bytes, exactly unless they are whole KiB or MiB."""
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit and size % unit == 0:
            return f"{int(size) // unit:,} {name}"
    return f"{size:,.12g} byte{'s' * (size != 1)}"
