"""Writes Pipe_statistic.csv, Instruction_statistic.csv and the pie chart."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msot_jupyter.formats.csv_table import write_table
from msot_jupyter.formats.drafts import drafted
from msot_jupyter.formats.mskpp_output.pie_chart import pie_chart
from msot_jupyter.formats.mskpp_output.prof_summary import Measured
from msot_jupyter.hardware.core import PIPE_OF_UNIT
from msot_jupyter.trace import Events, Ints, Role, Trace

_NONE = "-"
_PLACES = 4

Row = dict[str, int | float | str]  # by column


class _Work(NamedTuple):
    """All the instructions of one name on one pipe of one core."""

    pipe: str
    name: str
    cycles: int
    column: str | None  # the one that holds `amount`
    amount: int


def write_metrics(trace: Trace, folder: str | Path, measured: Measured | None = None) -> None:
    """Writes the three files of `enable_metrics`. `measured` comes from `read_prof_summary`."""
    works = list(_works(trace, trace.events)) if trace.events else []
    # As in msKPP, a pipe's instructions stay together.
    pipe_order = {pipe: at for at, pipe in enumerate(dict.fromkeys(work.pipe for work in works))}
    works.sort(key=lambda work: pipe_order[work.pipe])

    total = _rows(works, lambda _: "Total", trace).get("Total", {})
    total = {"Duration(us)": 0, "Cycle": 0, "Size(B)": 0, "Ops": 0} | total
    total["Duration(us)"] = round(float(trace.duration_us), _PLACES)
    pipes = {"Total": total} | _rows(works, lambda work: work.pipe, trace)
    for index, times in (measured or {}).items():
        for pipe, row in pipes.items():
            predicted = float(row["Duration(us)"])
            ratio = round(times.get(pipe, 0) / predicted, _PLACES) if predicted else 0
            row[f"ProfDuration(us)_{index}"] = times.get(pipe, _NONE)
            row[f"ProfRatio_{index}"] = ratio or _NONE
    instructions = _rows(works, lambda work: work.name, trace)
    filled = [column for column in total if any(column in row for row in instructions.values())]

    chart = pie_chart({name: int(row["Cycle"]) for name, row in instructions.items()})
    with drafted(folder) as draft:
        _write(draft / "Pipe_statistic.csv", "Pipe", list(total), pipes)
        _write(draft / "Instruction_statistic.csv", "Instruction", filled, instructions)
        (draft / "instruction_cycle_consumption.html").write_text(chart, encoding="utf-8")


def _works(trace: Trace, events: Events) -> Iterator[_Work]:
    """Ordered by when the first instruction of each ends; ties are in order of issue."""
    labels: dict[tuple[str, str, Role, str | None], int] = {}
    label_of_kind, amounts = [], []
    for kind in events.kinds:
        column = "Size(B)" if kind.path else None if kind.ops is None else "Ops"
        label_of_kind.append(labels.setdefault((kind.unit, kind.name, kind.role, column), len(labels)))
        amounts.append((kind.bytes if kind.path else kind.ops) or 0)
    group = events.core.astype(np.intp) * len(labels) + np.take(label_of_kind, events.kind)

    def per_group(reduce: np.ufunc, values: Ints, initial: int) -> Ints:
        result = np.full(len(trace.cores) * len(labels), initial, np.int64)
        reduce.at(result, group, values)
        return result

    first_row = per_group(np.minimum, np.arange(len(events)), len(events))
    cycles = per_group(np.add, events.end - events.start, 0)
    amount = per_group(np.add, np.take(amounts, events.kind), 0)
    rows = np.sort(first_row[first_row < len(events)])
    label_list = list(labels)
    for at in group[rows[events.end[rows].argsort(kind="stable")]].tolist():
        core, (unit, name, role, column) = trace.cores[at // len(labels)], label_list[at % len(labels)]
        if role == Role.WORK:
            pipe = f"{core}-{PIPE_OF_UNIT[unit]}" if core else PIPE_OF_UNIT[unit]
            yield _Work(pipe, name, int(cycles[at]), column, int(amount[at]))


def _rows(works: Iterable[_Work], key: Callable[[_Work], str], trace: Trace) -> dict[str, Row]:
    sums: dict[str, dict[str, int]] = {}
    for work in works:
        row = sums.setdefault(key(work), {"Cycle": 0})
        row["Cycle"] += work.cycles
        if work.column:
            row[work.column] = row.get(work.column, 0) + work.amount
    return {
        name: {"Duration(us)": round(row["Cycle"] / trace.ticks_per_us, _PLACES), **row}
        for name, row in sums.items()
    }


def _write(path: Path, title: str, columns: list[str], rows: dict[str, Row]) -> None:
    cells = ([name, *(row.get(column, _NONE) for column in columns)] for name, row in rows.items())
    write_table(path, [[title, *columns], *cells], quote_all=True)
