"""Any profile that we can open: one kernel's Trace, or an application's table of launches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from msot_jupyter.formats import saved
from msot_jupyter.formats.archive import unpacked
from msot_jupyter.formats.launches import Launch, choose_result, results_in
from msot_jupyter.formats.mskpp_input import read_statistics
from msot_jupyter.formats.msprof.result import read_launch
from msot_jupyter.formats.recognise import Role, read_csv
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.trace import Trace
from msot_jupyter.trace.launch_table import LaunchTable

Progress = Callable[[int, int], None]  # is told the bytes just read, and how many there are in all


def read_trace(
    path: str | PathLike[str], kernel: str | None = None, progress: Progress = lambda size, total: None
) -> Trace:
    """Reads a folder, one file or an archive. `kernel` picks among several results or launches."""
    found = read_trace_or_table(path, kernel, None, progress)
    return found if isinstance(found, Trace) else _one_launch(found, kernel, path)


def read_launch_table(path: str | PathLike[str], chip: ChipSpec | None, progress: Progress) -> LaunchTable:
    with _opened(path) as place:
        applications = [result for result in results_in(place).values() if result.is_application]
        if not applications:
            raise ValueError(
                f"{place} has no op_summary or kernel_details table, so it is not the profile of a whole "
                "application; `read` or --kernel opens one kernel's"
            )
        return _read_applications(place, applications, chip, progress)


def read_trace_or_table(
    path: str | PathLike[str], kernel: str | None, chip: ChipSpec | None, progress: Progress
) -> Trace | LaunchTable:
    """A table if the files are an application's, it has several launches, and `kernel` picks none."""
    with _opened(path) as place:
        results = results_in(place)
        if all(result.is_application for result in results.values()):
            table = _read_applications(place, results.values(), chip, progress)
            return table if kernel is None and len(table.rows) > 1 else _one_launch(table, kernel, path)
        launch = choose_result(results, kernel, place)
        if launch.is_application:
            table = _read_applications(launch.place, [launch], chip, progress)
            return table if len(table.rows) > 1 else _one_launch(table, None, path)
        if chip:
            raise ValueError(f"{place} is not the profile of a whole application, so it takes no chip")
        trace = _read(launch, progress)
        named = f"{trace.name}\n{launch.place.relative_to(place).as_posix()}"
    if kernel is not None and kernel.replace("\\", "/").strip("/").casefold() not in named.casefold():
        raise ValueError(f"{path} has no result named {kernel!r}; its only one is {trace.name!r}")
    return trace


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[Path]:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file or folder")
    if not (path.is_dir() or path.is_file()):
        raise ValueError(f"{path} is neither a file nor a folder")
    with unpacked(path) as place:
        yield place


def _read_applications(
    place: Path, results: Iterable[Launch], chip: ChipSpec | None, progress: Progress
) -> LaunchTable:
    from msot_jupyter.formats.application.op_summary import read_launches  # here, since it needs pandas

    tables = {result.place: list(result.files.values()) for result in results}
    named = (next(iter(tables)) if len(tables) == 1 else place).resolve()
    return read_launches(named.name if named.is_dir() else named.stem, tables, chip, progress)


def _one_launch(table: LaunchTable, kernel: str | None, path: str | PathLike[str]) -> Trace:
    from msot_jupyter.formats.application.launch_trace import choose_launch, launch_trace

    return launch_trace(table, choose_launch(table, kernel, str(path)))


def _read(launch: Launch, progress: Progress) -> Trace:
    if manifest := launch.files.get((Role.SAVED, "")):
        return saved.load(manifest)
    roles = {role for role, _ in launch.files}
    if roles <= {Role.MSKPP_PIPES, Role.MSKPP_INSTRUCTIONS}:
        tables = {role: read_csv(path) for (role, _), path in launch.files.items()}
        trace = read_statistics(tables.get(Role.MSKPP_PIPES), tables.get(Role.MSKPP_INSTRUCTIONS))
        return replace(trace, name=launch.name)
    return read_launch(launch, progress)
