"""Reads op_summary*.csv and kernel_details.csv, which hold the same rows under different headings."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msot_jupyter.formats.application.chip_inference import infer_chip
from msot_jupyter.formats.application.recordings import rank_of
from msot_jupyter.formats.csv_table import Table, read_table
from msot_jupyter.formats.msprof.device_csv import UNIT_OF_COLUMN
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.trace.launch_table import (
    AI_CORE,
    AI_CPU,
    COMMUNICATION,
    OTHER,
    TENSOR_COLUMNS,
    UNKNOWN,
    LaunchTable,
)

# The pipes are named as in the files of `msprof op`, except for the cube.
PIPES = {name.replace("cube", "mac"): unit for name, unit in UNIT_OF_COLUMN.items()}
# Each kind of core: the prefix of our columns, that of the file's, and the heading of its own time.
# The 310P has one kind, whose columns have no prefix.
CORE_KINDS = {
    "cube": ("aic", "aic_", "aicore_time(us)"),
    "vector": ("aiv", "aiv_", "aiv_time(us)"),
    "mix": ("aicore", "", "aicore_time(us)"),
}

_DURATION = ("Task Duration(us)", "Duration(us)")
_START = ("Task Start Time(us)", "Start Time(us)")
_NAME = ("Op Name", "Name")
_TEXTS = {"op_type": ("OP Type", "Type"), "task_type": ("Task Type", "Accelerator Core")}
_TENSORS = [f"{side} {part}" for side in ("Input", "Output") for part in ("Shapes", "Data Types", "Formats")]
_COUNTS = {
    "block_dim": ("Block Num", "Block Dim"),
    "mix_block_dim": ("Mix Block Num", "Mix Block Dim"),
    "step": ("Step Id", "Step"),
    "device": ("Device_id",),
    "stream": ("Stream ID",),
}
_ENGINES = {
    **dict.fromkeys(["AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV"], AI_CORE),
    **dict.fromkeys(["HCCL", "COMMUNICATION", "HCCL_AI_CPU"], COMMUNICATION),
    "AI_CPU": AI_CPU,
    "": UNKNOWN,
}
_LEVEL_1 = "`msprof --task-time=l1`, or torch_npu's `ProfilerLevel.Level1`"
COLLECT_PIPES = "`msprof --aic-metrics=PipeUtilization`, or torch_npu's `AiCMetrics.PipeUtilization`"


def read_launches(
    name: str,
    recordings: Mapping[Path, Sequence[Path]],
    chip: ChipSpec | None,
    progress: Callable[[int, int], None],
) -> LaunchTable:
    """Several recordings are the ranks of one run. Each keeps its own clock, which starts at 0."""
    size = sum(path.stat().st_size for paths in recordings.values() for path in paths)
    ranks = [rank_of(place) for place in recordings]
    is_ranked = None not in ranks and len(set(ranks)) == len(ranks)
    parts = []
    for rank, paths in zip(ranks if is_ranked else range(len(ranks)), recordings.values(), strict=True):
        slices = []
        for path in paths:
            slices.append(_rows(read_table(path, _DURATION)))
            progress(path.stat().st_size, size)
        parts.append(_joined(slices).assign(rank=rank))
    listed = _joined(parts)
    rows = listed[listed["duration_us"].notna()].reset_index(drop=True)
    if rows.empty:
        raise ValueError(f"{next(iter(recordings.values()))[0]}: the table has no launch with a duration")
    rows["start_us"] = _since_the_first(rows)
    notes = _lacks(rows)
    if untimed := len(listed) - len(rows):
        notes.append(f"{untimed:,} of the {len(listed):,} launches have no duration, and are left out.")
    if len(parts) > 1:
        names = ", ".join([place.name for place in recordings][:3] + ["..."] * (len(parts) > 3))
        notes.append(f"Times add up {len(parts)} recordings, taken as the ranks of one run: {names}.")
    rows["op_type"] = rows["op_type"].where(rows["op_type"] != "", rows["name"])
    return LaunchTable(name, rows, *((chip, "as given") if chip else infer_chip(rows)), notes)


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _heading(table: Table, headings: Sequence[str]) -> str:
    """The one that the table has, or else the first."""
    return next(filter(table.__contains__, headings), headings[0])


def _texts(table: Table, headings: Sequence[str]) -> list[str]:
    heading = _heading(table, headings)
    return [text or "" for text in table.texts(heading)] if heading in table else [""] * len(table)


def _figures(table: Table, headings: Sequence[str]) -> NDArray[np.float64]:
    heading = _heading(table, headings)
    return table.array(heading) if heading in table else np.full(len(table), np.nan)


def _rows(table: Table) -> pd.DataFrame:
    duration, start = table.array(_heading(table, _DURATION)), _heading(table, _START)
    for row in np.flatnonzero(duration < 0):
        raise table.error(int(row), f"the duration is {duration[row]:g} µs, but a time cannot be negative")
    columns: dict[str, Any] = {
        "name": [name or "unnamed" for name in table.texts(_heading(table, _NAME))],
        **{column: _texts(table, headings) for column, headings in _TEXTS.items()},
        # A float cannot hold an epoch time to the nanosecond.
        "start_us": table.decimals(start) if start in table else np.nan,
        "duration_us": duration,
    }
    columns["engine"] = [
        # The lowest level gives no task types, but HCCL's names tell.
        COMMUNICATION if name.startswith("hcom_") else _ENGINES.get(kind.upper(), OTHER)
        for name, kind in zip(columns["name"], columns["task_type"], strict=True)
    ]
    for column, heading in zip(TENSOR_COLUMNS, _TENSORS, strict=True):
        # Shapes have quotes of their own, so that a spreadsheet does not take "512,128" for a number.
        columns[column] = [text.strip('"') for text in _texts(table, [heading])]
    columns |= {column: _figures(table, headings) for column, headings in _COUNTS.items()}
    return pd.DataFrame(columns | _counters(table))


def _counters(table: Table) -> dict[str, NDArray[np.float64]]:
    """Each kind of core's time, cycles and pipes. Times are of the average core; cycles are summed."""
    columns = {}
    is_310p = "total_cycles" in table
    for kind, (ours, theirs, own_time) in CORE_KINDS.items():
        if own_time not in table or (kind != "vector" and is_310p != (kind == "mix")):
            continue
        time = columns[f"{ours}_us"] = table.array(own_time)
        columns[f"{ours}_cycles"] = _figures(table, [f"{theirs}total_cycles"])
        for pipe in PIPES:
            stems = [f"{theirs}{pipe}", f"{theirs}{pipe}_exe"]  # the second on the 310B
            if (busy := _heading(table, [f"{stem}_time(us)" for stem in stems])) in table:
                columns[f"{ours}_{pipe}_us"] = table.array(busy)
            elif (ratio := _heading(table, [f"{stem}_ratio" for stem in stems])) in table:
                columns[f"{ours}_{pipe}_us"] = table.array(ratio) * time
    if "cube_utilization(%)" in table:
        columns["cube_utilization"] = table.array("cube_utilization(%)") / 100
    return columns


def _since_the_first(rows: pd.DataFrame) -> "pd.Series[float]":
    since = pd.Series(np.nan, rows.index)
    for _, starts in rows["start_us"].dropna().groupby(rows["rank"]):
        first = starts.min()
        if first.as_tuple().exponent <= 0:  # a spreadsheet may have rounded them all to 1.73641E+15
            since[starts.index] = (starts - first).astype(float)
    return since


def _lacks(rows: pd.DataFrame) -> list[str]:
    notes = []
    if (rows["input_dtypes"] == "").all() and (rows["output_dtypes"] == "").all():
        lacking = "operator types or shapes" if (rows["engine"] == UNKNOWN).any() else "shapes"
        notes.append(f"There are no {lacking}, so no predictions. Collect them with {_LEVEL_1}.")
    pipes = rows.filter([f"{ours}_{pipe}_us" for ours, *_ in CORE_KINDS.values() for pipe in PIPES])
    if not (pipes > 0).any(axis=None):
        notes.append(f"There are no pipe times. Collect them with {COLLECT_PIPES}.")
    if rows["start_us"].isna().all():
        notes.append("There are no start times in microseconds, or a spreadsheet has rounded them away.")
    return notes
