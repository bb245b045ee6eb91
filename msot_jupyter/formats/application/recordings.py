"""Which tables belong to one recording, and which are copies. A recording is one process's profile."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

# torch_npu's folder also holds msprof's, of the same launches.
_TORCH_OUTPUT, _MSPROF_OUTPUT = "ascend_profiler_output", "mindstudio_profiler_output"
_OLD_OUTPUT_FOLDER = re.compile(r"(device_\d+|host)/(summary|timeline)")
_TABLE_NAME = re.compile(r"(op_summary|kernel_details)(_\d+|_slice_\d+)*\.csv", re.IGNORECASE)
_TIMELINE_NAME = re.compile(r"(msprof|trace_view|step_trace|task_time)(_\w+)?\.json", re.IGNORECASE)
_TIME_STAMP = re.compile(r"_(\d{14})(?!\d)")
_SLICE = re.compile(r"_slice_(\d+)")


def is_table_name(path: Path) -> bool:
    return bool(_TABLE_NAME.fullmatch(path.name))


def is_timeline_name(path: Path) -> bool:
    return bool(_TIMELINE_NAME.fullmatch(path.name))


def recording_of(path: Path) -> Path | None:
    """The folder of the recording, if the file lies where a profiler put it."""
    if path.parent.name.lower() in (_TORCH_OUTPUT, _MSPROF_OUTPUT):
        return path.parent.parent
    if _OLD_OUTPUT_FOLDER.fullmatch("/".join(path.parts[-3:-1])):
        return path.parents[2]
    return None


def recordings(tables: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each recording's tables in order, with no launch twice. Loose tables go by their first file."""
    recorded, loose = defaultdict(list), defaultdict(list)
    for path in sorted(tables, key=_slice_number):
        if folder := recording_of(path):
            recorded[folder].append(path)
        else:
            # Loose files are one recording only if they are slices; their time stamps may differ.
            loose[path.with_name(_TIME_STAMP.sub("", _SLICE.sub("", path.name)))].append(path)
    torchs = {folder for folder, paths in recorded.items() if _in_folder(paths, _TORCH_OUTPUT)}
    found = {folder: _originals(paths) for folder, paths in recorded.items() if folder.parent not in torchs}
    for paths in loose.values():
        is_sliced = len(set(map(_slice_number, paths))) == len(paths)
        found |= {paths[0]: paths} if is_sliced else {path: [path] for path in paths}
    return found


def rank_of(recording: Path) -> int | None:
    """torch_npu names a file after the rank, in a distributed run."""
    named = (
        re.fullmatch(r"profiler_info_(\d+)", path.stem) for path in recording.glob("profiler_info_*.json")
    )
    return next((int(match[1]) for match in named if match), None)


def _slice_number(path: Path) -> int:
    """The first slice has no number in some releases."""
    match = _SLICE.search(path.name)
    return int(match[1]) if match else -1


def _in_folder(paths: list[Path], name: str) -> list[Path]:
    return [path for path in paths if path.parent.name.lower() == name]


def _originals(paths: list[Path]) -> list[Path]:
    """Those of the best output folder, without a user's copies, and from the latest export."""
    paths = _in_folder(paths, _TORCH_OUTPUT) or _in_folder(paths, _MSPROF_OUTPUT) or paths
    paths = list(filter(is_table_name, paths)) or paths
    latest = {
        (path.parent, _TIME_STAMP.sub("", path.name)): path
        for path in sorted(paths, key=lambda path: _TIME_STAMP.findall(path.name))
    }
    return sorted(latest.values(), key=lambda path: (path.parent, _slice_number(path), path.name))
