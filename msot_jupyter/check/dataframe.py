"""Findings as a DataFrame that shows its messages whole. pandas cuts text at 50 characters."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from msot_jupyter.check.finding import Finding

_COLUMNS: dict[str, Any] = {
    "check": str,
    "severity": str,
    "message": str,
    "line": "int64",
    "kind": str,
    "tensor": str,
    "cores": str,
    "count": "int64",
    "other_line": "Int64",
    "file": str,
    "other_file": str,
}


def _whole_text() -> Any:
    return pd.option_context("display.max_colwidth", None, "display.max_columns", len(_COLUMNS))


class FindingsColumn(pd.Series):
    @property
    def _constructor(self) -> Any:
        return FindingsColumn

    def __repr__(self) -> str:
        with _whole_text():
            return super().__repr__()


class FindingsTable(pd.DataFrame):
    _constructor_sliced = FindingsColumn

    @property
    def _constructor(self) -> Any:
        return FindingsTable

    def __repr__(self) -> str:
        with _whole_text():
            return super().__repr__()

    def _repr_html_(self) -> Any:
        with _whole_text():
            return super()._repr_html_()  # type: ignore[misc]


def table_of(found: Sequence[Finding]) -> pd.DataFrame:
    columns = {
        name: pd.Series([getattr(one, name) for one in found], dtype=kind) for name, kind in _COLUMNS.items()
    }
    return FindingsTable(columns)
