"""The tables name no chip, but msprof works out their times from its clock and its number of cores."""

import numpy as np
import pandas as pd

from msot_jupyter.hardware.chips import CHIPS, ChipSpec

_TOLERANCE = 0.008  # the nearest clocks of two chips differ by 2.8%
_ENOUGH = 0.5  # of the counted time: a chip that throttles leaves some launches unexplained
_GIVE_IT = "give it with chip= or --chip"


def infer_chip(rows: pd.DataFrame) -> tuple[ChipSpec | None, str]:
    """The chip, and a phrase that says how it is known or why it is not."""
    found = {}
    for _, recording in rows.groupby("rank"):
        counted = _counted(recording)
        if len(counted):
            chip, note = _best_fit(counted)
            found[chip and (chip.mhz, chip.cube_cores)] = chip, note
    if len({fit and fit[0] for fit in found}) > 1:
        return None, f"the recordings are from different chips; open one of them, or {_GIVE_IT}"
    if found:
        return max(found.values(), key=lambda fit: fit[0].cube_cores if fit[0] else 0)
    if "aicore_cycles" in rows:
        return None, "the columns are those of a 310P or an older chip, for which there is no model"
    return None, f"there are no cycle counts to tell it by; {_GIVE_IT}"


def _counted(rows: pd.DataFrame) -> pd.DataFrame:
    """For each launch with counters: the time and cycles of the kind of core that `block_dim` counts."""
    on_vector = rows["task_type"].str.upper().isin(["AI_VECTOR_CORE", "MIX_AIV"])
    figures = rows.reindex(columns=["aic_us", "aic_cycles", "aiv_us", "aiv_cycles", "cube_utilization"])
    counted = pd.DataFrame(
        {
            "on_vector": on_vector,
            "blocks": rows["block_dim"],
            "time": figures["aiv_us"].where(on_vector, figures["aic_us"]),
            "cycles": figures["aiv_cycles"].where(on_vector, figures["aic_cycles"]),
            # The time for which the cubes would be busy if all of the chip's shared the work.
            "spread_time": (figures["cube_utilization"] * rows["duration_us"]).where(~on_vector),
        }
    )
    return counted[(counted[["blocks", "time", "cycles"]] > 0).all(axis=1)]


def _explained(counted: pd.DataFrame, chip: ChipSpec) -> float:
    """The share of the time whose figures are what msprof would have written on this chip."""
    cores = np.where(counted["on_vector"], chip.vector_cores, chip.cube_cores)
    all_blocks = counted["cycles"] / chip.mhz
    time = all_blocks / counted["blocks"] * np.ceil(counted["blocks"] / cores)
    # Times are rounded to two decimals.
    fits = np.isclose(time, counted["time"], _TOLERANCE, 0.005) & (
        ~(counted["spread_time"] > 0)
        | np.isclose(all_blocks / cores, counted["spread_time"], _TOLERANCE, 0.005)
    )
    return float(counted["time"][fits].sum() / counted["time"].sum())


def _best_fit(counted: pd.DataFrame) -> tuple[ChipSpec | None, str]:
    shares = [_explained(counted, chip) for chip in CHIPS]
    if max(shares) < _ENOUGH:
        mhz = (counted["cycles"] / counted["blocks"] / counted["time"]).median()
        return None, f"no modelled chip has these counts of cores at {mhz:,.0f} MHz; {_GIVE_IT}"
    fitting = [chip for chip, share in zip(CHIPS, shares, strict=True) if share == max(shares)]
    # Large kernels use every core, so a chip with more cores than any launch used is the less likely.
    chip = min(fitting, key=lambda chip: chip.cube_cores)
    others = ", ".join(other.name.removeprefix("Ascend") for other in fitting if other is not chip)
    note = f"inferred from {chip.mhz:,.0f} MHz and {chip.cube_cores} cube cores"
    return chip, note + (f"; also possible: {others}" if others else "")
