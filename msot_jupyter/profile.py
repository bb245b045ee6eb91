"""The result that users hold. It forwards to the layers below, and imports each when it is first needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msot_jupyter.analysis import scope
from msot_jupyter.analysis.run import Run
from msot_jupyter.analysis.summary import summary_text
from msot_jupyter.analysis.totals import op_type, to_cycles
from msot_jupyter.analysis.verdict import Bottleneck, bottleneck, verdict

if TYPE_CHECKING:
    import pandas as pd


class Profile:
    """One run of one operator, simulated or measured. Display it to see every view."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def name(self) -> str:
        return self.run.trace.name

    @property
    def chip(self) -> str | None:
        """The chip's name, if it is known."""
        chip = self.run.trace.chip
        return chip.name if chip else None

    @property
    def timing(self) -> str:
        """Where the times come from: "device", "mskpp", "measured", "simulator" or "foreign"."""
        return self.run.trace.timing

    @property
    def op_type(self) -> str | None:
        """One of "vector", "cube" and "mix", by the units that did work."""
        return op_type(self.run)

    @property
    def duration_us(self) -> float:
        return float(self.run.trace.duration_us)

    @property
    def cycles(self) -> int | None:
        """The duration in cycles, if the clock is known."""
        return to_cycles(self.run, self.duration_us)

    @property
    def verdict(self) -> str:
        """What limits the run, in one sentence."""
        return verdict(self.run)

    @property
    def bottleneck(self) -> Bottleneck | None:
        """The verdict's parts: `bound`, `unit`, `core` and `share`."""
        return bottleneck(self.run)

    @property
    def events(self) -> pd.DataFrame:
        """In issue order: core, unit, name, start_us, end_us, cycles, bytes, ops, line."""
        from msot_jupyter.analysis.tables import events_table

        return events_table(self.run)

    @property
    def pipes(self) -> pd.DataFrame:
        """One row for each pipe of each core: core, unit, cycles, busy_us, utilization (0 to 1)."""
        from msot_jupyter.analysis.tables import pipes_table

        return pipes_table(self.run)

    @property
    def ranges(self) -> pd.DataFrame:
        """One row for each msTX range on each core: name, domain, core, start_us, end_us."""
        from msot_jupyter.analysis.tables import ranges_table

        return ranges_table(self.run)

    def within(self, name: str) -> Profile:
        """A Profile of the instructions issued inside the range `name`."""
        return Profile(scope.within(self.run, name))

    def on_core(self, core: str) -> Profile:
        """A Profile of one core, such as "AIV3"."""
        return Profile(scope.on_core(self.run, core))

    def __repr__(self) -> str:
        return summary_text(self.run)
