"""Tells what a file is by its content."""

import codecs
import re
from enum import Enum, auto
from pathlib import Path

from msot_jupyter.formats.application.recordings import is_table_name
from msot_jupyter.formats.csv_table import Table, column_key, read_table
from msot_jupyter.formats.msprof.container import starts_like_container
from msot_jupyter.formats.msprof.device_csv import METRIC_FILES

SAVED_FORMAT = "msot_jupyter.profile"
CORE_NAME = re.compile(r"core\d+(\.[a-z]+\d+)?", re.IGNORECASE)

_HEAD_BYTES = 1 << 16
_HEADER_LINES = 30
_TIME_STAMP = re.compile(r"_\d{17}$")
_HEADINGS = ("Op Name", "block_id", "call_count", "Cycle", "aic_total_cycles", "aic_l2_cache_hit_rate(%)")


class Role(Enum):
    SAVED = auto()
    CONTAINER = auto()
    TRACE = auto()
    BASIC_INFO = auto()
    METRICS = auto()
    INSTRUCTIONS = auto()
    CODE = auto()
    MSKPP_PIPES = auto()
    MSKPP_INSTRUCTIONS = auto()
    APPLICATION = auto()  # a table of all its launches


# A file's role, and what tells it from others of that role: a metric file's title, a core's name, or "".
Slot = tuple[Role, str]

_USUAL_NAMES: dict[str, Slot] = {
    "visualize_data.bin": (Role.CONTAINER, ""),
    "trace.json": (Role.TRACE, ""),
    "opbasicinfo.csv": (Role.BASIC_INFO, ""),
    "pipe_statistic.csv": (Role.MSKPP_PIPES, ""),
    "instruction_statistic.csv": (Role.MSKPP_INSTRUCTIONS, ""),
    **{f"{title.lower()}.csv": (Role.METRICS, title) for title in METRIC_FILES},
}


def read_csv(path: Path) -> Table:
    return read_table(path, _HEADINGS)


def slot_by_name(path: Path) -> Slot | None:
    """The slot that the name implies, so that a damaged file is reported instead of skipped."""
    if is_table_name(path):
        return Role.APPLICATION, ""
    stem = _TIME_STAMP.sub("", path.stem.lower())
    if stem.endswith(("_instr_exe", "_code_exe")) and path.suffix.lower() == ".csv":
        return (Role.CODE if stem.endswith("_code_exe") else Role.INSTRUCTIONS), _core_of(path)
    slot = _USUAL_NAMES.get(stem + path.suffix.lower())
    return _trace_slot(path) if slot == (Role.TRACE, "") else slot


def slot_by_content(path: Path) -> Slot | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if starts_like_container(head):
        return Role.CONTAINER, ""
    text = head.removeprefix(codecs.BOM_UTF8).decode(errors="replace").lstrip()
    if text.startswith("{") and re.search(rf'"format"\s*:\s*"{SAVED_FORMAT}"', text):
        return Role.SAVED, ""
    if text.startswith(("{", "[")) and re.search(r'"(traceEvents|ph)"\s*:', text, re.IGNORECASE):
        return _trace_slot(path)
    for line in [line for line in text.splitlines() if line.strip(',;\t" ')][:_HEADER_LINES]:
        if slot := _csv_slot({column_key(name).strip('"') for name in re.split("[,;\t]", line)}, path):
            return slot
    return None


def _csv_slot(columns: set[str], path: Path) -> Slot | None:
    if columns & {"acceleratorcore", "taskstarttime(us)"} or {"opname", "tasktype"} <= columns:
        return Role.APPLICATION, ""
    if {"opname", "taskduration(us)"} <= columns:
        return Role.BASIC_INFO, ""
    if {"call_count", "cycles"} <= columns:
        return (Role.CODE if "code" in columns else Role.INSTRUCTIONS), _core_of(path)
    if {"duration(us)", "cycle", "size(b)"} <= columns and columns & {"pipe", "instruction"}:
        return (Role.MSKPP_PIPES if "pipe" in columns else Role.MSKPP_INSTRUCTIONS), ""
    if any(name.startswith(("aic_", "aiv_")) for name in columns):
        for title, endings in METRIC_FILES.items():
            if any(name.endswith(endings) for name in columns):
                return Role.METRICS, title
    return None


def _trace_slot(path: Path) -> Slot:
    return Role.TRACE, path.parent.name if CORE_NAME.fullmatch(path.parent.name) else ""


def _core_of(path: Path) -> str:
    named = CORE_NAME.match(path.name) or CORE_NAME.fullmatch(path.parent.name)
    return named[0] if named else "core0"
