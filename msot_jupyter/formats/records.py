"""Named tuples as JSON and back, by field name, so that a field added later leaves old files readable."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec

Record = TypeVar("Record", bound=NamedTuple)


def to_columns(records: Sequence[NamedTuple]) -> dict[str, Sequence[Any]]:
    """A list of values under each field's name."""
    return dict(zip(records[0]._fields, zip(*records, strict=True), strict=True)) if records else {}


def from_columns(record: type[Record], columns: Mapping[str, list[Any]]) -> list[Record]:
    """A field with no column takes its default."""
    if not columns:
        return []
    length = len(next(iter(columns.values())))
    values = []
    for name, hint in get_type_hints(record).items():
        if name in columns:
            # An int stays one where a float is declared: a model's ticks are exact.
            exact = {float: int | float, float | None: int | float | None}.get(hint, hint)
            values.append(msgspec.convert(columns[name], list[exact]))  # type: ignore[valid-type]
        elif name in record._field_defaults:
            values.append([record._field_defaults[name]] * length)
        else:
            raise ValueError(f"{record.__name__} has no {name!r}")
    return [record._make(row) for row in zip(*values, strict=True)]
