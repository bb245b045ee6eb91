"""One row of an application's table, as the Trace of that kernel."""

from typing import Any

from msot_jupyter.formats.application.op_summary import COLLECT_PIPES, CORE_KINDS, PIPES
from msot_jupyter.formats.launches import choose
from msot_jupyter.formats.msprof.result import with_missing
from msot_jupyter.trace import BaseInfo, CoreCounters, Report, Trace
from msot_jupyter.trace.counters import AVERAGE
from msot_jupyter.trace.launch_table import LaunchTable

_OP_TYPES = {"AI_CORE": "cube", "AI_VECTOR_CORE": "vector", "MIX_AIC": "mix", "MIX_AIV": "mix"}


def choose_launch(table: LaunchTable, kernel: str | None, path: str) -> int:
    """A launch is called by its kernel's name and its row, as in "Add/17"."""
    names = [f"{name}/{row}" for row, name in enumerate(table.rows["name"])]
    times = dict(zip(names, table.rows["duration_us"], strict=True))
    chosen = choose(
        names,
        kernel,
        path,
        "launches",
        describe=lambda name: f"{name}  ({times[name]:,g} µs)",
        other_way=" read_application opens them all.",
    )
    return int(chosen.rpartition("/")[2])


def launch_trace(table: LaunchTable, row: int) -> Trace:
    known: dict[Any, Any] = table.rows.loc[row].dropna().to_dict()
    counters = []
    for kind, (prefix, *_) in CORE_KINDS.items():
        # The kind of core that took no part has zeros.
        if time := known.get(f"{prefix}_us"):
            busy = {
                unit: known[name] for pipe, unit in PIPES.items() if (name := f"{prefix}_{pipe}_us") in known
            }
            counters.append(CoreCounters(f"{AVERAGE} {kind} core", kind, time, busy_us=busy))
    counts: dict[str, Any] = {
        name: int(known[name]) for name in ("block_dim", "mix_block_dim", "device") if name in known
    }
    chip = table.chip
    info = BaseInfo(_OP_TYPES.get(known["task_type"].upper()), chip.name if chip else None, **counts)
    notes = [f"The chip is {table.chip_note}."] if chip else []
    if any(core.busy_us for core in counters):
        notes.append("Pipe times are those of the average core.")
    elif info.op_type or not known["task_type"]:
        notes.append(f"There are no pipe times. Collect them with {COLLECT_PIPES}.")
    else:
        notes.append(f"This is a task of type {known['task_type']}, which has no pipes.")
    trace = Trace(
        known["name"],
        "measured",
        known["duration_us"],
        1,
        chip.mhz if chip else None,
        chip,
        [core.core for core in counters],
        counters=counters,
        notes=notes,
        report=Report(info),
    )
    return with_missing(trace)
