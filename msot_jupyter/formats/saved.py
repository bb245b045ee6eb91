"""Our own format: a folder that `read` opens again with nothing lost.

`profile.json` and `columns.npz` hold the Trace. `trace.json` and the CSVs are only for other tools.
Every later version must open every earlier one: add fields with defaults, and never rename one.
"""

import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from msot_jupyter.formats.chrome.write import write_trace
from msot_jupyter.formats.csv_table import write_table
from msot_jupyter.formats.drafts import drafted
from msot_jupyter.formats.recognise import SAVED_FORMAT
from msot_jupyter.formats.records import from_columns, to_columns
from msot_jupyter.formats.saved_checks import check, checked
from msot_jupyter.formats.saved_tables import tables_of
from msot_jupyter.hardware.chips import CHIPS, ChipSpec
from msot_jupyter.trace import (
    Advice,
    BaseInfo,
    CacheLine,
    CoreCounters,
    Events,
    InstructionFigures,
    Kind,
    LineFigures,
    Range,
    Report,
    RooflinePoint,
    Series,
    Site,
    SourceFile,
    Sources,
    Table,
    TextColumn,
    Trace,
)
from msot_jupyter.trace.trace import TASK

VERSION = 1
MANIFEST, COLUMNS = "profile.json", "columns.npz"
MAX_SAVED_BYTES = 16 << 30  # of either file, unpacked

_EVENT_COLUMNS = ("kind", "core", "start", "end", "site", "flag_id", "flows", "address", "l2_miss")
_REPORT_RECORDS: dict[str, Any] = {
    "advice": Advice,
    "roofline": RooflinePoint,
    "tables": Table,
    "lines": LineFigures,
    "instructions": InstructionFigures,
    "cache_map": CacheLine,
}
_NAMED_FILES = 3

Columns = dict[str, list[Any]]


class _PlainFields(msgspec.Struct, kw_only=True):
    """The fields of a Trace that are stored as they are."""

    name: str
    timing: str
    duration: int | float
    ticks_per_us: int | float
    mhz: int | float | None
    l2_hit_rate: float | None
    cores: list[str]
    notes: list[str]
    counters: list[CoreCounters]
    duration_of: str = TASK
    errors: list[str] = []
    likely_us: tuple[float, float] | None = None


class _Manifest(_PlainFields):
    format: str
    version: int
    chip: dict[str, Any] | None
    kinds: Columns | None  # None for a run with no events
    files: Columns
    sites: Columns
    ranges: Columns
    series: dict[str, str]  # each one's unit, in the order of their columns
    info: Columns
    report: dict[str, Columns]
    missing: dict[str, str]


def _plain_fields(source: Trace | _Manifest) -> dict[str, Any]:
    return {name: getattr(source, name) for name in _PlainFields.__struct_fields__}


def save(
    trace: Trace, folder: str | PathLike[str], tables: Mapping[str, Iterable[Iterable[object]]] | None = None
) -> Path:
    """Writes a new folder, or fills an empty one. It appears whole or not at all.

    `tables` are more CSVs to write, by name, each with its header first.
    """
    folder = Path(folder).expanduser()
    _refuse_taken(folder)
    with drafted(folder) as draft:
        np.savez(draft / COLUMNS, **_columns(trace))  # type: ignore[arg-type]
        if trace.events is not None:
            write_trace(trace, draft / "trace.json")
        for name, rows in {**tables_of(trace), **(tables or {})}.items():
            write_table(draft / f"{name}.csv", rows)
        (draft / MANIFEST).write_text(json.dumps(_manifest(trace), default=_as_json), encoding="ascii")
    return folder


def _refuse_taken(folder: Path) -> None:
    if folder.is_dir():
        if names := sorted(path.name for path in folder.iterdir()):
            listed = ", ".join(names[:_NAMED_FILES] + ["..."] * (len(names) > _NAMED_FILES))
            raise FileExistsError(f"{folder} already holds files ({listed}); save to a new or empty folder")
    elif folder.exists() or folder.is_symlink():
        raise FileExistsError(f"{folder} is a file; save to a new or empty folder")


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _manifest(trace: Trace) -> dict[str, Any]:
    return {
        "format": SAVED_FORMAT,
        "version": VERSION,
        **_plain_fields(trace),
        "chip": trace.chip,
        "kinds": None if trace.events is None else to_columns(trace.events.kinds),
        "files": to_columns(trace.sources.files),
        "sites": to_columns(trace.sources.sites),
        "ranges": to_columns(trace.ranges),
        "series": {name: series.unit for name, series in trace.series.items()},
        "info": to_columns([trace.report.info] if trace.report.info else []),
        "report": {name: to_columns(getattr(trace.report, name)) for name in _REPORT_RECORDS},
        "missing": trace.report.missing,
    }


def _columns(trace: Trace) -> dict[str, NDArray[Any]]:
    columns = {}
    if (events := trace.events) is not None:
        columns = {name: getattr(events, name) for name in (*_EVENT_COLUMNS, "cause")}
        if events.details is not None:
            text = TextColumn.of(events.details)
            columns["detail_text"] = np.frombuffer(text.data, np.uint8)
            columns |= {"detail_start": text.starts, "detail_length": text.lengths}
    for at, series in enumerate(trace.series.values()):
        columns |= {f"series_{at}_times": series.times, f"series_{at}_values": series.values}
    return {name: column for name, column in columns.items() if column is not None}


def load(path: Path) -> Trace:
    """Reads the profile whose manifest is at `path`."""
    beside = path.with_name(COLUMNS)
    if not beside.is_file():
        raise ValueError(f"{path}: {COLUMNS}, which was saved beside it, is missing")
    at_fault = path
    try:
        check(path.stat().st_size <= MAX_SAVED_BYTES, f"it is over the limit of {MAX_SAVED_BYTES >> 30} GiB")
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        if (version := document["version"]) <= VERSION:
            manifest = msgspec.convert(document, _Manifest)
            at_fault = beside
            columns = _load_columns(beside)
            at_fault = path
            return checked(_trace(manifest, columns))
    except (
        ValueError,
        TypeError,
        KeyError,
        EOFError,
        RecursionError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{at_fault}: the saved profile is truncated or damaged: {cause}") from None
    raise ValueError(
        f"{path} is in format version {version}, and this release reads up to {VERSION}; upgrade msot_jupyter"
    )


def _load_columns(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check(size <= MAX_SAVED_BYTES, f"it unpacks to more than the limit of {MAX_SAVED_BYTES >> 30} GiB")
    with np.load(path, allow_pickle=False) as columns:
        return dict(columns)


def _trace(manifest: _Manifest, columns: dict[str, NDArray[Any]]) -> Trace:
    events = None
    if manifest.kinds is not None:
        details, cause = None, columns.get("cause")
        if "detail_text" in columns:
            details = TextColumn(
                columns["detail_text"].tobytes(), columns["detail_start"], columns["detail_length"]
            )
        events = Events(
            from_columns(Kind, manifest.kinds),
            **{name: columns[name] for name in _EVENT_COLUMNS if name in columns},
            find_causes=None if cause is None else lambda: cause,
            details=details,
        )
    records = {
        name: from_columns(record, manifest.report.get(name, {})) for name, record in _REPORT_RECORDS.items()
    }
    return Trace(
        **_plain_fields(manifest),
        chip=_chip(manifest.chip) if manifest.chip else None,
        events=events,
        sources=Sources(from_columns(SourceFile, manifest.files), from_columns(Site, manifest.sites)),
        ranges=from_columns(Range, manifest.ranges),
        series={
            name: Series(columns[f"series_{at}_times"], columns[f"series_{at}_values"], unit)
            for at, (name, unit) in enumerate(manifest.series.items())
        },
        report=Report(
            next(iter(from_columns(BaseInfo, manifest.info)), None), missing=manifest.missing, **records
        ),
    )


def _chip(stored: dict[str, Any]) -> ChipSpec:
    """The figures as they were saved. A field added since takes its default, or else a known chip's value."""
    today = next((chip for chip in CHIPS if chip.name == stored.get("name")), CHIPS[0])
    needed = [each.name for each in fields(today) if each.default is each.default_factory is MISSING]
    return msgspec.convert({name: getattr(today, name) for name in needed} | stored, ChipSpec)
