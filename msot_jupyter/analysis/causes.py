"""Why each instruction started when it did. A part of a run keeps the causes that it has in the whole."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.analysis.line_figures import file_name, place_of_row
from msot_jupyter.analysis.totals import lanes_of, reads_gm
from msot_jupyter.ir.columns import run_starts
from msot_jupyter.simulate.run import Run, once_per_run
from msot_jupyter.trace import Events, Ints, Role

_MOST_FLAG_HOPS = 24  # a longer chain is blamed on the flag at which the search stops


class Wording(NamedTuple):
    """A sentence around a mention of the instruction to blame."""

    before: str  # "{}" stands for the time waited
    mention: str = ""
    after: str = ""


class Causes(NamedTuple):
    """For some rows of a run."""

    blame: Ints  # a row of the same run. -1 if there is none, or the part leaves it out
    waited: NDArray[Any]  # ticks
    wording: Ints  # index into `wordings`
    wordings: list[Wording]


def launch_end(run: Run) -> float:
    """The tick at which a model's cores start, on the run's own clock."""
    events, offset = run.whole.trace.events, run.part.offset if run.part else 0
    return max(float(events.start.min() - offset), 0) if events else 0


@once_per_run
def pipe_free_at(run: Run) -> NDArray[Any]:
    """For each event, the tick from which its pipe had nothing else to do. To work, a wait is idle time."""
    events = run.whole.trace.events
    assert events is not None
    if run.part:
        shifted = pipe_free_at(run.whole)[run.part.rows] - events.end.dtype.type(run.part.offset)
        return np.asarray(shifted.clip(min=0))
    free, first = np.empty_like(events.end), events.start.min(initial=events.start.max(initial=0))
    for lane in lanes_of(events, np.arange(len(events))):
        end, is_wait = events.end[lane], events.role[lane] == Role.WAIT
        after_any, after_work = (
            np.maximum.accumulate(np.append(first, ends[:-1]))
            for ends in (end, np.where(is_wait, first, end))
        )
        free[lane] = np.where(is_wait, after_any, after_work)
    return free


@once_per_run
def direct_causes(run: Run) -> Ints:
    """For each event of a whole run, the row that held it up, or -1. A file tells only of flags."""
    events = run.trace.events
    assert events is not None
    if events.cause is not None:
        return events.cause
    cause = np.full(len(events), -1)
    if events.flows is not None:
        cause[events.flows[:, 1]] = events.flows[:, 0]
    return cause


@once_per_run
def flag_partners(run: Run) -> Ints:
    """For each event, the set that released it, a wait that it released, or -1."""
    events = run.trace.events
    assert events is not None
    partner = np.full(len(events), -1, np.int32)
    if events.flows is not None:
        partner[events.flows] = events.flows[:, ::-1]
    return partner


def work_behind(events: Events, cause: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Looks through flags and barriers: the work that held each row up, and another pipe's set on the way."""
    blame, flag = cause[rows], np.full(len(rows), -1)
    for _ in range(_MOST_FLAG_HOPS):
        passes_on = (blame >= 0) & (events.role[blame] != Role.WORK) & (cause[blame] >= 0)
        if not passes_on.any():
            break
        is_set = passes_on & (events.role[blame] == Role.SET) & ~_on_one_lane(events, rows, blame)
        flag, blame = np.where(is_set & (flag < 0), blame, flag), np.where(passes_on, cause[blame], blame)
    return blame, flag


def _on_one_lane(events: Events, rows: Ints, others: Ints) -> NDArray[np.bool_]:
    return np.asarray((events.unit[rows] == events.unit[others]) & (events.core[rows] == events.core[others]))


def explain(run: Run, rows: Ints) -> Causes:
    whole, events = run.whole, run.whole.trace.events
    assert events is not None
    kept = run.part.rows if run.part else None
    rows = rows if kept is None else kept[rows]
    if events.cause is None:
        blame, flag = flag_partners(whole)[rows], np.full(len(rows), -1)
        waited = (events.end[rows] - events.start[rows]) * (events.role[rows] == Role.WAIT)
    else:
        blame, flag = work_behind(events, events.cause, rows)
        waited = np.maximum(events.start[rows] - pipe_free_at(whole)[rows], 0)
    # Rows that agree in all this have one wording.
    columns = [events.kind, events.core, *([] if events.site is None else [events.site])]
    keys = [np.where(at < 0, -1, column[at]) for at in (rows, blame, flag) for column in columns]
    order = np.lexsort(keys := [*keys, waited > 0])
    is_new, wording = run_starts(*(key[order] for key in keys)), np.empty(len(rows), np.int64)
    wording[order] = is_new.cumsum() - 1
    wordings = [_wording(whole, events, rows[at], blame[at], flag[at], waited[at]) for at in order[is_new]]
    if kept is not None:
        at = np.searchsorted(kept, blame)
        blame = np.where(kept.take(at, mode="clip") == blame, at, -1)
    return Causes(blame, waited, wording, wordings)


def _wording(run: Run, events: Events, row: Any, blame: Any, flag: int, waited: float) -> Wording:
    if blame < 0:
        return Wording("" if events.cause is None else "Started at once: nothing had to come before it.")
    kind, line = events.kinds[events.kind[blame]], _line(run, blame, row)
    what = "copy" if kind.path else kind.name
    if kind.path and "GM" in kind.path:
        what = "load" if reads_gm(kind.path) else "store"
    mention = f"the {what}" if not line else f"the {what} at {line}" if " of " in line else f"{line}'s {what}"
    if flag < 0 and _on_one_lane(events, row, blame):
        return Wording("Started as soon as its pipe was free, after ", mention, ".")
    after = f" on {run.trace.cores[events.core[blame]] or 'Core'} · {kind.unit}"
    if flag >= 0:
        after += f", through the flag set {f'on {line}' if (line := _line(run, flag, row)) else 'there'}"
    releases = events.cause is None and events.role[row] != Role.WAIT
    before = "Releases " if releases else "Waited {} for " if waited else "Started right after "
    return Wording(before, mention, after + ".")


def _line(run: Run, row: int, seen_from: int) -> str:
    """As in "line 5", with its cell or file if that is not the one of row `seen_from`."""
    place, here = place_of_row(run, row), place_of_row(run, seen_from)
    if place is None:
        return ""
    return f"line {place[1]}" + f" of {file_name(run, place[0])}" * (here is None or here[0] != place[0])
