"""Fits the tables of hardware/mskpp_costs.py to msKPP's cycle counts, and prints them as source.

    python benchmarks/fit_mskpp_costs.py cycles.csv

The file has the columns instruction, dtype, out_dtype, option, work and cycles.
"""

import argparse
import itertools
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.formats.csv_table import read_table
from msot_jupyter.hardware.mskpp_costs import Curve, PieceCosts
from msot_jupyter.simulate.timing.mskpp.cycles import curve_time, nd_to_nz_pieces, rate_at_repeat

MAX_KNOTS = 10
# msKPP's curves are not monotonic. Where ours must choose, it follows the sizes that most tiles have.
WEIGHT_BY_ODD_FACTOR = {1: 4, 3: 2}  # powers of two, and three times them; other sizes weigh 1
# A count that is a cycle out loses 0.7, and each percent beyond that 1.5 more, up to a cap for outliers.
MAX_LOSS = 8
KNOT_LOSS = 1.9
# A count of c cycles is a time in (c - 1, c]. Knots try these parts of the cycle, the middle first.
BELOW_COUNT = (0.5, 0.3, 0.7, 0.1, 0.9)

COMMENTS = {
    "TRANSFERS": "Work is in bytes.",
    "CONVERTING_TRANSFERS": "Transfers that change the format on the way.",
    "ND_TO_NZ": "Added to the converting curve of GM_TO_L1.",
    "MMAD": "Work is m * k * n, in FP16.",
    "RATES_BY_REPEAT": "{repeat: bytes a cycle}. Size does not change the rate of a load into L0A or L0B.",
    "VECTOR": 'Work is in elements. A curve, and {"dtype" or "dtype>output dtype": its instructions}.',
}

Points = tuple[tuple[int, int], ...]  # (work, cycles), by work


class Sample(NamedTuple):
    name: str
    dtype: str
    out_dtype: str
    repeat: int | None
    converts: bool
    work: int
    cycles: int


def read_samples(path: Path) -> list[Sample]:
    columns = ("instruction", "dtype", "out_dtype", "option", "work", "cycles")
    table = read_table(path, columns)
    samples = []
    for cells in zip(*map(table.texts, columns), strict=True):
        name, dtype, out_dtype, option, work, cycles = (cell or "" for cell in cells)
        repeat = int(option.removeprefix("repeat=")) if option.startswith("repeat=") else None
        samples.append(Sample(name, dtype, out_dtype, repeat, ">" in option, int(work), int(cycles)))
    return samples


def losses(time: NDArray[Any], work: NDArray[Any], cycles: NDArray[Any]) -> NDArray[Any]:
    off = np.abs(np.ceil(time) - cycles)
    weight = np.array([WEIGHT_BY_ODD_FACTOR.get(odd, 1) for odd in work // (work & -work)])
    return weight * np.where(off, np.minimum(0.7 + 150 * (off - 1) / cycles, MAX_LOSS), 0)


def fit_rate(points: Points) -> float:
    """The roundest rate that gives the exact count for as many of the largest sizes as it can."""
    low, high = 0.0, math.inf
    for work, cycles in reversed(points):
        least, most = max(low, work / cycles), min(high, work / max(cycles - 1, 0.5))
        if least >= most:
            break
        low, high = least, most
    if low.is_integer():
        return low
    return next(rate for places in range(9) if low <= (rate := round((low + high) / 2, places)) < high)


def fit_curve(points: Points) -> Curve:
    """The rising knots with the least loss: a shortest path through candidate knots."""
    work, cycles = np.array(points).T
    if len(set(cycles)) == 1:
        return Curve(math.inf, {1: int(cycles[0])})
    rate = fit_rate(points)
    knots = [(0, 0.0), *((size, round(count - below, 1)) for size, count in points for below in BELOW_COUNT)]
    size, time = np.array(knots).T[:, :, None]

    def loss_of(fitted: NDArray[Any], covered: NDArray[Any]) -> NDArray[Any]:
        return (losses(fitted, work, cycles) * covered).sum(axis=-1)

    # step[a, b] is the loss on the sizes after knot a and up to knot b, when a line joins the two.
    run, rise = size[None] - size[:, None], time[None] - time[:, None]
    line = time[:, None] + rise * (work - size[:, None]) / np.maximum(run, 1)
    step = loss_of(line, (work > size[:, None]) & (work <= size[None])) + KNOT_LOSS
    step += 1e-3 * np.abs(time.T % 1 - 0.5)
    step[((run <= 0) | (rise < 0))[..., 0]] = np.inf
    rest = loss_of(np.maximum(time, work / rate), work > size)

    reached, paths = np.where(size[:, 0], np.inf, 0), [[] for _ in knots]
    best = rest[0], []
    for _ in range(MAX_KNOTS):
        through = (reached[:, None] + step).round(6)
        reached = through.min(axis=0)
        paths = [[*paths[before], knot] for before, knot in zip(through.argmin(axis=0), knots, strict=True)]
        last = (reached + rest).argmin()
        best = min(best, (reached[last] + rest[last], paths[last]), key=lambda found: found[0])
    return Curve(rate, dict(best[1]))


def fit_nd_to_nz(points: Points) -> tuple[Curve, PieceCosts]:
    """A curve through the sizes that pay for no further piece, and the costs with the least worst error."""
    work, cycles = np.array(points).T
    priced, pieces, stalls = nd_to_nz_pieces(work)
    curve = fit_curve(tuple(point for point, count in zip(points, pieces, strict=True) if not count))
    priced_time = curve_time(curve, priced)

    def worst_error(costs: PieceCosts) -> float:
        time = priced_time + costs.piece * pieces + costs.stall * stalls
        return float(np.abs(time / cycles - 1)[pieces > 0].max())

    return curve, min(
        itertools.starmap(PieceCosts, itertools.product(range(0, 600, 10), repeat=2)), key=worst_error
    )


def fit_repeats(by_repeat: dict[int, Points]) -> dict[int, float]:
    """The rates at the few repeats from which those of the others follow."""
    rates = {repeat: fit_rate(points) for repeat, points in sorted(by_repeat.items())}
    columns = {repeat: np.array(points).T for repeat, points in by_repeat.items()}

    def loss(kept: dict[int, float]) -> float:
        missed = (losses(w / rate_at_repeat(kept, repeat), w, c).mean() for repeat, (w, c) in columns.items())
        return float(sum(missed)) + KNOT_LOSS * len(kept)

    subsets = (kept for count in range(1, MAX_KNOTS) for kept in itertools.combinations(rates.items(), count))
    return min(map(dict, subsets), key=loss)


def fit_vector(series: dict[tuple[str, str], Points]) -> list[tuple[Curve, dict[str, str]]]:
    """One row for all the instructions that one curve fits as well as their own would, or nearly."""

    def loss(curve: Curve, points: Points) -> float:
        work, cycles = np.array(points).T
        return float(losses(curve_time(curve, work), work, cycles).sum())

    own = {points: fit_curve(points) for points in dict.fromkeys(series.values())}
    served = [
        (curve, {points for points in own if loss(curve, points) <= loss(own[points], points) + 0.75})
        for curve in own.values()
    ]
    rows, left = [], dict(sorted(series.items()))
    while left:
        curve, fitted = max(served, key=lambda row: sum(points in row[1] for points in left.values()))
        names = defaultdict(list)
        for dtypes, name in [key for key, points in left.items() if points in fitted]:
            names[dtypes].append(name)
            del left[dtypes, name]
        rows.append((curve, {dtypes: " ".join(found) for dtypes, found in names.items()}))
    return sorted(rows, key=lambda row: -row[0].rate)


def fit(samples: Iterable[Sample]) -> dict[str, Any]:
    """The tables of hardware/mskpp_costs.py, by name."""
    series = defaultdict(set)
    for sample in samples:
        series[sample[:5]].add((sample.work, sample.cycles))
    tables: dict[str, Any] = {"TRANSFERS": {}, "CONVERTING_TRANSFERS": {}}
    repeated, vector = defaultdict(dict), {}
    for (name, dtype, out_dtype, repeat, converts), found in series.items():
        points = tuple(sorted(found))
        if repeat:
            repeated[name][repeat] = points
        elif name == "GM_TO_L1" and converts:
            tables["CONVERTING_TRANSFERS"][name], tables["ND_TO_NZ"] = fit_nd_to_nz(points)
        elif "_TO_" in name:
            tables["CONVERTING_TRANSFERS" if converts else "TRANSFERS"][name] = fit_curve(points)
        elif name == "mmad":
            tables["MMAD"] = fit_curve(points)
        else:
            vector[dtype if dtype == out_dtype else f"{dtype}>{out_dtype}", name] = points
    tables["RATES_BY_REPEAT"] = {name: fit_repeats(by_repeat) for name, by_repeat in repeated.items()}
    return tables | {"VECTOR": fit_vector(vector)}


def source(value: Any) -> str:
    return re.sub(r"\.0\b|, knots=\{\}", "", repr(value)).replace("'", '"')


def wrapped(row: str) -> str:
    """A row of a table, broken only after commas."""
    whole_items = re.sub(r"(?<!,) ", "~", row)
    return textwrap.fill(whole_items, 110, initial_indent=" " * 4, subsequent_indent=" " * 8).replace(
        "~", " "
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cycles", type=Path, help="the CSV file of msKPP's cycle counts")
    for name, table in fit(read_samples(parser.parse_args().cycles)).items():
        print(f"\n# {COMMENTS[name]}")
        if isinstance(table, Curve | PieceCosts):
            print(f"{name} = {source(table)}")
        elif isinstance(table, dict):
            print(f"{name} = {{")
            print(*(wrapped(f'"{key}": {source(row)},') for key, row in table.items()), "}", sep="\n")
        else:
            print(f"{name} = [", *(wrapped(f"{source(row)},") for row in table), "]", sep="\n")


if __name__ == "__main__":
    main()
