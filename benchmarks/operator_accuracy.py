"""How much of real applications `ops.predict` covers, how closely, and how quickly.

python benchmarks/operator_accuracy.py [-v]
"""

import sys
import time
from pathlib import Path

import pandas as pd

from msot_jupyter import ops

SAMPLES = Path(__file__).parents[2] / "shared/msprof/samples/application"
CHIPS = {"kernel_details_591": "910B1", "kernel_details_29": "910B3", "op_summary_20": "910B3"}
NAMES = {"OP Type": "Type", "Task Duration(us)": "Duration(us)", "Task Type": "Accelerator Core"}
KEY = [
    "Type",
    *[f"{side} {what}" for side in ("Input", "Output") for what in ("Shapes", "Data Types", "Formats")],
]


def described(shapes, dtypes, formats):
    listed = zip(shapes.strip('"').split(";"), dtypes.split(";"), formats.split(";"), strict=False)
    return [([int(n) for n in shape.split(",") if n.isdigit()], *rest) for shape, *rest in listed]


def predictions(name):
    table = pd.read_csv(SAMPLES / f"{name}.csv", dtype=str, keep_default_na=False).rename(columns=NAMES)
    table = table[table["Accelerator Core"].str.contains("CORE|MIX")].astype({"Duration(us)": float})
    for key, group in table.groupby(KEY):
        start = time.process_time()
        profile = ops.predict(key[0], described(*key[1:4]), described(*key[4:]), chip=CHIPS[name])
        seconds, measured = time.process_time() - start, group["Duration(us)"]
        predicted = profile.duration_us if profile else float("nan")
        error = (measured - predicted).abs().sum(min_count=1)
        yield name, key[0], key[1][:44], measured.median(), predicted, measured.sum(), error, seconds


def main():
    columns = ["file", "type", "shapes", "measured", "predicted", "total", "error", "seconds"]
    table = pd.DataFrame([row for name in CHIPS for row in predictions(name)], columns=columns)
    if "-v" in sys.argv:
        print(table.sort_values("total").drop(columns="file").round(2).to_string(index=False))
    for name, part in [*table.groupby("file"), ("all", table)]:
        covered = part.total[part.predicted.notna()].sum()
        print(
            f"{name}: {covered / part.total.sum():.1%} of the AI Cores' time has a prediction, "
            f"with an error of {part.error.sum() / covered:.1%}; "
            f"{len(part)} shapes took {part.seconds.sum():.1f} s, and at most {part.seconds.max():.2f} s"
        )


if __name__ == "__main__":
    main()
