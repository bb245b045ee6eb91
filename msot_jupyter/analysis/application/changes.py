"""What changed between two applications, whose launches are matched by operator and shape."""

import numpy as np
import pandas as pd

from msot_jupyter.analysis.application.shapes import shape_numbers, time_text, typical_rows
from msot_jupyter.analysis.comparison import NOISE
from msot_jupyter.trace.launch_table import COMMUNICATION, TENSOR_COLUMNS, LaunchTable

_SIDES = ("baseline", "other")


class Changes:
    """Communication is left out, since its time is mostly that of waiting for other ranks."""

    def __init__(self, baseline: LaunchTable, other: LaunchTable) -> None:
        self.tables = baseline, other
        self._by_shape = baseline.has_shapes and other.has_shapes
        shapes = _side_by_side(self.tables, ["op_type", *TENSOR_COLUMNS] if self._by_shape else ["name"])
        matched = shapes[(shapes["baseline_launches"] > 0) & (shapes["other_launches"] > 0)]
        if not (matched["baseline_us"].sum() and matched["other_us"].sum()):
            raise ValueError(
                f"{baseline.name} and {other.name} have no operator of the same shapes in common, "
                "so there is nothing to compare"
            )
        # How many times more of its application the other recorded.
        steps = [len(table.rows[["rank", "step"]].dropna().drop_duplicates()) for table in self.tables]
        ratios = np.sort(matched["other_launches"] / matched["baseline_launches"])
        medians = ratios[(len(ratios) - 1) // 2], ratios[len(ratios) // 2]
        self.repeats = steps[1] / steps[0] if all(steps) else float(np.clip(1, *medians))

        before, after = (shapes[f"{side}_us"].fillna(0) * shapes[f"{side}_launches"] for side in _SIDES)
        shapes["change"] = shapes["other_us"] / shapes["baseline_us"].where(shapes["baseline_us"] > 0) - 1
        shapes["effect_us"] = after / self.repeats - before
        self.shapes = shapes.sort_values("effect_us", ascending=False, key=abs, kind="stable")
        self.baseline_us, self.other_us = float(before.sum()), float(after.sum() / self.repeats)
        # The matched launches alone, each as often as in the baseline.
        weighted = [(matched[f"{side}_us"] * matched["baseline_launches"]).sum() for side in _SIDES]
        self.matched_change = float(weighted[1] / weighted[0] - 1)
        self._unmatched = float(before.drop(matched.index).sum()), float(after.drop(matched.index).sum())

    @property
    def speedup(self) -> float:
        return self.baseline_us / self.other_us

    @property
    def slowdown(self) -> float:
        """The worse of the whole's change and the matched launches', so that neither hides the other."""
        return max(self.other_us / self.baseline_us - 1, self.matched_change)

    @property
    def names(self) -> tuple[str, str]:
        first, second = (table.name for table in self.tables)
        return (first, second) if first != second else (f"{first} (baseline)", second)

    def headline(self) -> str:
        factor = max(self.speedup, 1 / self.speedup)
        claim = f"{factor:.2f}× {'faster' if self.speedup > 1 else 'slower'} than"
        return (
            f"{self.names[1]} is {claim if factor > 1 + NOISE else 'as fast as'} {self.names[0]}: "
            f"its kernels take {time_text(self.other_us)} against {time_text(self.baseline_us)}."
        )

    def notes(self) -> list[str]:
        notes = [f"The launches that are in both changed by {self.matched_change:+.1%}."]
        if not self._by_shape:
            notes.append("Shapes were not collected in both, so launches are matched by name.")
        if self.repeats != 1:
            notes.append(
                f"{self.names[1]} recorded {self.repeats:.3g} times as much of its application, "
                "so its total is divided by that."
            )
        for name, time, whole in zip(
            self.names, self._unmatched, (self.baseline_us, self.other_us * self.repeats), strict=True
        ):
            if time:
                notes.append(f"{time / whole:.1%} of the time of {name} is in launches that only it has.")
        chips = [table.chip.name for table in self.tables if table.chip]
        if len(set(chips)) > 1:
            notes.append(f"They ran on different chips, {chips[0]} and {chips[1]}.")
        before, after = (
            table.rows["duration_us"][table.rows["engine"] == COMMUNICATION].sum() for table in self.tables
        )
        if before or after:
            notes.append(
                "Communication is not counted. "
                f"It takes {time_text(after / self.repeats)} against {time_text(before)}."
            )
        return notes


def _side_by_side(tables: tuple[LaunchTable, LaunchTable], keys: list[str]) -> pd.DataFrame:
    """For each distinct key and each side: the launches, their mean time, and the row of a typical one."""
    rows = pd.concat([table.rows for table in tables], keys=_SIDES)
    rows = rows[rows["engine"] != COMMUNICATION]
    numbers = shape_numbers(rows, keys)
    shapes = rows.groupby(numbers)[["op_type", *TENSOR_COLUMNS]].first()
    for side in _SIDES:
        is_own = rows.index.get_level_values(0) == side
        own, groups = rows[is_own].droplevel(0), numbers[is_own].droplevel(0)
        durations = own["duration_us"].groupby(groups)
        shapes[f"{side}_launches"] = durations.size().reindex(shapes.index, fill_value=0)
        shapes[f"{side}_us"] = durations.mean()
        shapes[f"{side}_typical"] = typical_rows(own, groups).astype("Int64")
    return shapes
