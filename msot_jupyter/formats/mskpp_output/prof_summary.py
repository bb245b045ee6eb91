"""Reads the measured pipe times that `set_prof_summary_path` sets beside the predicted ones."""

from collections.abc import Mapping
from pathlib import Path

from msot_jupyter.formats.csv_table import read_table

# {row of the measured file, from 0: {row of Pipe_statistic.csv: microseconds}}
Measured = Mapping[int, Mapping[str, float]]

# The columns of PipeUtilization.csv and of op_summary.csv, less their "_time(us)".
_COLUMNS_OF_PIPE = {
    "Total": "aic aiv aicore",
    "PIPE-MTE1": "aic_mte1 mte1",
    "PIPE-MTE2": "aic_mte2 aiv_mte2 mte2",
    "PIPE-MTE3": "aic_mte3 aiv_mte3 mte3",
    "PIPE-FIX": "aic_fixpipe fixpipe",
    "PIPE-M": "aic_cube aic_mac mac",
    "PIPE-V": "aiv_vec aic_vec vec",
    "PIPE-S": "aic_scalar aiv_scalar scalar",
}
_PIPE_OF_COLUMN = {
    f"{column}_time(us)": pipe for pipe, columns in _COLUMNS_OF_PIPE.items() for column in columns.split()
}


def read_prof_summary(path: str | Path) -> Measured:
    """The times in each row of a PipeUtilization.csv or an op_summary.csv. Rows without any are left out."""
    table = read_table(path, list(_PIPE_OF_COLUMN))
    rows: list[dict[str, float]] = [{} for _ in range(len(table))]
    for column, pipe in _PIPE_OF_COLUMN.items():
        if column not in table:
            continue
        for row, (text, time) in enumerate(zip(table.texts(column), table.numbers(column), strict=True)):
            # A bare 0 stands for a unit that the task does not have; an idle unit has 0.000000.
            if time is None or text == "0":
                continue
            if time < 0:
                raise table.error(row, f"{column} is {text}, but a time cannot be negative")
            rows[row][pipe] = rows[row].get(pipe, 0) + time
    if not any(rows):
        raise ValueError(f"{path} holds no pipe times, such as aiv_vec_time(us); give a PipeUtilization.csv")
    return {row: times for row, times in enumerate(rows) if times}
