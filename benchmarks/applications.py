"""Times the opening of an application's profile, and scores the predictions on real ones.

python benchmarks/applications.py [TABLE_OR_FOLDER ...]
"""

import argparse
import csv
import itertools
import tempfile
import time
from pathlib import Path

from msot_jupyter import read_application

SAMPLES = Path(__file__).resolve().parents[2] / "shared/msprof/samples/application"
LAUNCHES = 100_000


def score(path: Path) -> None:
    application, started = read_application(path), time.process_time()
    predicted = application.kernels.dropna(subset="predicted_us")
    seconds = time.process_time() - started
    error = (predicted["predicted_us"] - predicted["duration_us"]).abs().sum() / (
        predicted["duration_us"].sum() or 1
    )
    counts = f"{len(application.kernels):,} | {len(application.shapes):,}"
    figures = f"{application.coverage:.1%} | {error:.1%} | {seconds:.1f} s"
    print(f"| {application.name} | {application.chip} | {counts} | {figures} |")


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
    print("\n| Profile | Chip | Launches | Shapes | AI Core time predicted | Weighted error | Predicting |")
    print("| --- | --- |" + " ---: |" * 5)
    for path in paths:
        score(path)


if __name__ == "__main__":
    main()
