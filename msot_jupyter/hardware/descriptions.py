"""Chips that users describe, in code or TOML, as changes to a known one."""

import json
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from msot_jupyter.hardware.chips import CHIPS, DEFAULT_CHIP, ChipSpec, find_chip
from msot_jupyter.hardware.device import LIMITS

_COUNT, _BYTES, _RATE = (1, 4096, int), (1, 1 << 50, int), (1e-3, 1e6, float)
# The least and the greatest value of each figure, and its type.
_FIGURES = {
    "cube_cores": _COUNT,
    "vector_cores": _COUNT,
    "mhz": (1, 1e5, float),
    "l2_bytes": _BYTES,
    "hbm_tb_per_s": _RATE,
    "l2_tb_per_s": _RATE,
}
_TABLES: dict[str, Mapping[str, tuple[float, float, type]]] = {
    "path_gb_per_s": dict.fromkeys(CHIPS[0].path_gb_per_s, _RATE),
    "capacity": dict.fromkeys(CHIPS[0].capacity, _BYTES),
    "parameters": {name: (*limits, float) for name, limits in LIMITS.items()},
}
_LABELS = {"name": (str, "text"), "calibrated": (bool, "true or false")}


def changed(chip: ChipSpec, changes: Mapping[str, Any]) -> ChipSpec:
    """A table that is given changes only the entries that it names."""
    new: dict[str, Any] = {"name": f"{chip.name.removesuffix(' what-if')} what-if", "calibrated": False}
    for key, value in changes.items():
        _check_known(key, [*_LABELS, *_FIGURES, *_TABLES], "a chip")
        if key in _FIGURES:
            new[key] = _number(key, value, *_FIGURES[key])
        elif key in _TABLES:
            new[key] = {**getattr(chip, key), **_table(key, value)}
        elif isinstance(value, _LABELS[key][0]):
            new[key] = value
        else:
            raise ValueError(f"{key} is {_LABELS[key][1]}, not {value!r}")
    if "mhz" in new:  # a core's paths run on its clock
        faster = {path: peak * new["mhz"] / chip.mhz for path, peak in chip.path_gb_per_s.items()}
        new["path_gb_per_s"] = faster | _table("path_gb_per_s", changes.get("path_gb_per_s", {}))
    return replace(chip, **new)


def read_toml(path: str | PathLike[str]) -> ChipSpec:
    """`base` names the chip that gives every figure left out. The name is by default the file's."""
    file = Path(path).expanduser()
    try:
        changes = tomllib.loads(file.read_text("utf-8-sig"))
        base = changes.pop("base", DEFAULT_CHIP)
        if str(base).lower().endswith(".toml"):
            raise ValueError(f"base is the name of a known chip, such as {DEFAULT_CHIP}, not a file")
        return changed(find_chip(base), {"name": file.stem} | changes)
    except OSError as error:
        raise ValueError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{file}: a TOML file is text in UTF-8; save it so") from None
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def to_toml(chip: ChipSpec) -> str:
    def lines(entries: Mapping[str, Any]) -> str:
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entries.items())

    figures = asdict(chip)
    tables = {key: figures.pop(key) for key in _TABLES}
    return lines(figures) + "".join(f"\n[{key}]\n{lines(table)}" for key, table in tables.items() if table)


def _table(key: str, entries: object) -> dict[str, float]:
    allowed = _TABLES[key]
    if not isinstance(entries, Mapping):
        raise ValueError(f"{key} is a table with keys such as {next(iter(allowed))}, not {entries!r}")
    for name in entries:
        _check_known(name, allowed, key)
    return {name: _number(f"{key}.{name}", value, *allowed[name]) for name, value in entries.items()}


def _check_known(key: object, known: Collection[str], owner: str) -> None:
    if key not in known:
        raise ValueError(f"{owner} has no {key!r}; it has {', '.join(known)}")


def _number(key: str, value: Any, low: float, high: float, kind: type) -> Any:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high or (kind is int and value != int(value)):
        what = "a whole number" if kind is int else "a number"
        raise ValueError(f"{key} is {what} from {low:g} to {high:g}, not {value!r}")
    return kind(value)
