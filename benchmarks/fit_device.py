"""Fits the parameters of timing="device" to ../shared/device.

    python benchmarks/fit_device.py [--steps N] [--write]

Each kernel is recorded once and timed again for each trial. The loss is robust, since some rows measure
kernels that do more than their name says, and a prior holds each figure near a first estimate.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from device_rows import Row, library_rows, tiling_rows

from msot_jupyter.hardware import device
from msot_jupyter.hardware.device import LIMITS, Parameters
from msot_jupyter.tuning.calibration import NOISE, NUDGE, duration_us, robust_step

# First estimates, from the ladders of tilings.csv and the smallest kernels.
PRIOR = {
    "launch_ns": 900,
    "launch_ns_per_core": 30,
    "in_model_ns_per_core": 60,
    "fetch_ns_per_kind": 250,  # one read from HBM
    "mix_ns_per_core": 70,  # how the idle cores of a profiled mix kernel finish one after another
    "hit_latency_ns": 120,
    "miss_latency_ns": 250,
    "write_latency_ns": 100,
    "port_efficiency": 0.75,
    "row_bytes": 32,
    "row_cycles": 3,
    "unaligned_row_cycles": 60,
    "l2_read_bytes_per_cycle": 128,
    "l2_kept": 0.65,
    "l2_dirty": 0.3,
    "in_model_kept": 0.3,
    "broadcast_cycles": 3,
    "cube_issue_cycles": 20,
    "move_issue_cycles": 30,
}
NAMES = list(PRIOR)
PRIOR_WEIGHT = 0.15
# Two rows bypass L2, which the language cannot say. The third is the source of TRANSFER_ISSUE_CYCLES.
NOT_FITTED = ("devkit-006", "devkit-007", "devkit-019")


class Recorded:
    """Rows whose times can be worked out for any figures, given as logarithms in the order of NAMES."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.measured = np.log([row.measured_us for row in rows])
        self.simulations = [row.model().run.simulation for row in rows]

    def predicted(self, figures: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        values = dict(zip(NAMES, np.exp(figures), strict=True))
        chosen = self.simulations if rows is None else [self.simulations[at] for at in rows]
        return np.log([duration_us(one, replace(one.settings.chip, parameters=values)) for one in chosen])

    def slopes(self, figures: np.ndarray) -> np.ndarray:
        """How each row's logarithm changes with each figure's."""
        here = self.predicted(figures)
        nudged = [self.predicted(figures + NUDGE * unit) for unit in np.eye(len(NAMES))]
        return (np.array(nudged) - here).T / NUDGE


def step(figures: np.ndarray, errors: np.ndarray, slopes: np.ndarray, damping: float = 0.02) -> np.ndarray:
    change = robust_step(errors, slopes, figures - np.log(list(PRIOR.values())), PRIOR_WEIGHT, damping)
    highest = np.log([LIMITS[name][1] for name in NAMES]) - NUDGE
    return np.minimum(figures + change, highest)


def shipped() -> np.ndarray:
    now = Parameters()._asdict()
    return np.log([now[name] for name in NAMES])


def fitted_rows() -> list[Row]:
    return [row for row in library_rows() + tiling_rows() if row.id not in NOT_FITTED]


def write(values: dict[str, float]) -> None:
    path = Path(device.__file__)
    text = path.read_text()
    for name, value in values.items():
        text = re.sub(rf"(\n    {name}: float = )[\d.]+", rf"\g<1>{value:g}", text)
    path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=2, help="from the figures that are shipped")
    parser.add_argument("--write", action="store_true", help="put the result in the package")
    args = parser.parse_args()
    recorded, figures = Recorded(fitted_rows()), shipped()
    errors = recorded.predicted(figures) - recorded.measured
    for _ in range(args.steps):
        slopes = recorded.slopes(figures)
        for _ in range(3):
            figures = step(figures, errors, slopes)
            errors = recorded.predicted(figures) - recorded.measured
            loss = np.log1p((errors / NOISE) ** 2).mean()
            print(f"loss {loss:.3f}, median error {np.median(np.abs(np.expm1(errors))):.1%}", flush=True)
    values = {name: float(f"{value:.3g}") for name, value in zip(NAMES, np.exp(figures), strict=True)}
    for name, value in values.items():
        print(f"{name:26}{value:10g}   first estimate {PRIOR[name]:g}")
    if args.write:
        write(values)


if __name__ == "__main__":
    main()
