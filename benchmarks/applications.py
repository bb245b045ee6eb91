"""Times the opening of an application's profile, and scores the predictions on real ones.

python benchmarks/applications.py [TABLE_OR_FOLDER ...]
"""

import argparse
import csv
import itertools
import tempfile
import time
from pathlib import Path

import pandas as pd

from msot_jupyter import read_application

SAMPLES = Path(__file__).resolve().parents[2] / "shared/msprof/samples/application"
LAUNCHES = 100_000


def scores(path: Path) -> dict[str, object]:
    application, started = read_application(path), time.process_time()
    kernels = application.kernels
    on_cores = kernels[kernels["engine"] == "AI Core"]
    predicted = on_cores.dropna(subset="predicted_us")
    return {
        "profile": application.name,
        "launches": len(kernels),
        "shapes": len(application.shapes),
        "seconds": time.process_time() - started,
        "core_us": on_cores["duration_us"].sum(),
        "covered_us": predicted["duration_us"].sum(),
        "error_us": (predicted["predicted_us"] - predicted["duration_us"]).abs().sum(),
    }


def time_opening(sample: Path) -> None:
    """The sample's rows are repeated, each with a start and a duration of its own."""
    with sample.open(newline="") as file:
        header, *rows = csv.reader(file)
    start, duration = (
        next(at for at, name in enumerate(header) if part in name) for part in ("Start", "Duration")
    )
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, sample.name).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            for at, row in enumerate(itertools.islice(itertools.cycle(rows), LAUNCHES)):
                row[start], row[duration] = f"{1736413971558972 + 100 * at}.125\t", f"{1 + at / 997:.3f}"
                writer.writerow(row)
        started = time.process_time()
        read_application(folder)
        seconds = time.process_time() - started
    print(f"{LAUNCHES:,} launches like {sample.name}, {len(header)} columns: {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=sorted(SAMPLES.glob("*.csv")))
    paths = parser.parse_args().paths
    for path in filter(Path.is_file, paths):
        time_opening(path)
    table = pd.DataFrame(map(scores, paths)).set_index("profile")
    table.loc["All"] = table.sum()
    print("\n| Profile | Launches | Shapes | AI Core time predicted | Error, weighted by time | Predicting |")
    print("| --- |" + " ---: |" * 5)
    for row in table.itertuples():
        shares = f"{row.covered_us / row.core_us:.1%} | {row.error_us / (row.covered_us or 1):.1%}"
        print(f"| {row.Index} | {row.launches:,.0f} | {row.shapes:,.0f} | {shares} | {row.seconds:.1f} s |")


if __name__ == "__main__":
    main()
