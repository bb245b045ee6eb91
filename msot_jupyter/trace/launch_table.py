"""The profile of a whole application: a row for each launch of a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msot_jupyter.hardware.chips import ChipSpec

if TYPE_CHECKING:
    import pandas as pd

# What ran a launch: the values of the column `engine`.
AI_CORE, AI_CPU, COMMUNICATION, OTHER, UNKNOWN = "AI Core", "AI CPU", "communication", "other", "unknown"
# Each is the profiler's text, with a semicolon between tensors and a comma between axes.
TENSOR_COLUMNS = [
    f"{side}_{part}" for side in ("input", "output") for part in ("shapes", "dtypes", "formats")
]
# Launches that agree in these have the same work to do.
SHAPE_COLUMNS = ["op_type", "engine", *TENSOR_COLUMNS]


@dataclass(frozen=True, eq=False)
class LaunchTable:
    name: str
    rows: pd.DataFrame  # numbered from 0. A missing text is "", and a missing figure NaN
    chip: ChipSpec | None
    chip_note: str  # how the chip is known, or why it is not
    notes: Sequence[str]  # what the files lack

    @property
    def has_shapes(self) -> bool:
        return bool((self.rows["output_dtypes"] != "").any() or (self.rows["input_dtypes"] != "").any())
