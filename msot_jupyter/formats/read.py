"""Any profile that we can open, as a Trace."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from msot_jupyter.formats import saved
from msot_jupyter.formats.archive import unpacked
from msot_jupyter.formats.launches import Launch, find_launch, launch_of_file
from msot_jupyter.formats.mskpp_input import read_statistics
from msot_jupyter.formats.msprof.result import read_launch
from msot_jupyter.formats.recognise import Role, read_csv
from msot_jupyter.trace import Trace


def read_trace(
    path: str | PathLike[str],
    kernel: str | None = None,
    progress: Callable[[int, int], None] = lambda size, total: None,
) -> Trace:
    """Reads a folder, one file or an archive. `kernel` picks among several results.

    `progress` is called with the bytes just read, and with how many there are in all.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    if not (path.is_dir() or path.is_file()):
        raise ValueError(f"{path} is neither a file nor a folder")
    with unpacked(path) as place:
        launch = find_launch(place, kernel) if place.is_dir() else launch_of_file(place)
        trace = _read(launch, progress)
        named = f"{trace.name}\n{launch.place.relative_to(place).as_posix()}"
    if kernel is not None and kernel.replace("\\", "/").strip("/").casefold() not in named.casefold():
        raise ValueError(f"{path} has no result named {kernel!r}; its only one is {trace.name!r}")
    return trace


def _read(launch: Launch, progress: Callable[[int, int], None]) -> Trace:
    if manifest := launch.files.get((Role.SAVED, "")):
        return saved.load(manifest)
    roles = {role for role, _ in launch.files}
    if roles <= {Role.MSKPP_PIPES, Role.MSKPP_INSTRUCTIONS}:
        tables = {role: read_csv(path) for (role, _), path in launch.files.items()}
        trace = read_statistics(tables.get(Role.MSKPP_PIPES), tables.get(Role.MSKPP_INSTRUCTIONS))
        return replace(trace, name=launch.name)
    return read_launch(launch, progress)
