"""A whole application's profile, as users hold it. Like Profile, it imports each layer when first needed."""

from __future__ import annotations

from contextlib import closing
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

from msot_jupyter.hardware.chips import ChipSpec, find_chip
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace.launch_table import LaunchTable

if TYPE_CHECKING:
    import pandas as pd

    from msot_jupyter.application.predictions import Predictions
    from msot_jupyter.views.application.changes_view import ApplicationComparison
    from msot_jupyter.views.application.ranking_view import RankingView
    from msot_jupyter.views.comparison import Comparison

Chip = str | PathLike[str] | ChipSpec | None

_MOST_PAIRS = 30  # a calibration times each some fifty times


class Application:
    """Every launch of an application, measured and predicted. Display it to see what could be recovered.

    Predictions are made when first needed, once for each distinct shape. `measured` needs none.
    """

    def __init__(self, table: LaunchTable) -> None:
        self.table = table

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def chip(self) -> str | None:
        """The chip's name, if it was given or could be inferred."""
        return self.table.chip.name if self.table.chip else None

    @property
    def notes(self) -> list[str]:
        """What the files lack."""
        return list(self.table.notes)

    @property
    def measured(self) -> pd.DataFrame:
        """A row a launch, with only what the files hold."""
        return self.table.rows.copy()

    @property
    def kernels(self) -> pd.DataFrame:
        """A row a launch: name, op_type, start_us, duration_us, predicted_us, recoverable_us, and more."""
        return self._predictions.complete().kernels.copy()

    @property
    def operators(self) -> pd.DataFrame:
        """A row for each type of operator, with its launches' times summed. The most recoverable is first."""
        return self._predictions.complete().operators.copy()

    @property
    def shapes(self) -> pd.DataFrame:
        """The same, with a row for each operator and set of shapes, dtypes and formats."""
        return self._predictions.complete().shapes.copy()

    @property
    def coverage(self) -> float:
        """The share of the AI Cores' time that has a prediction, 0 to 1."""
        return self._predictions.complete().coverage

    def launch(self, row: int) -> Profile:
        """The measured Profile of that row of `kernels`."""
        from msot_jupyter.formats.application.launch_trace import launch_trace

        return Profile(Run(launch_trace(self.table, self._checked(row))))

    def model(self, row: int) -> Profile:
        """The Profile of the model behind that row's prediction."""
        launch = self.table.rows.loc[self._checked(row)]
        try:
            return self._predictions.model(launch)
        except ValueError as error:
            raise ValueError(f"{launch['name']} has no prediction: {error}") from None

    def pairs(self) -> list[tuple[Profile, float]]:
        """For `calibrate`: models and their median measured times, the longest-running of each size first."""
        ranking = self._predictions.complete()
        shapes = ranking.shapes.dropna(subset="predicted_us").sort_values("duration_us", ascending=False)
        if shapes.empty:
            raise ValueError(
                f"no launch of {self.name} has a prediction: {ranking.shapes['no_prediction'].mode()[0]}"
            )
        times = ranking.kernels["duration_us"][shapes["typical"]]
        # Small kernels tell the cost of a launch and large ones the bandwidth, so take turns among the sizes.
        turns = times.groupby(times.map(lambda time: int(time).bit_length() // 2)).cumcount()
        return [(self.model(row), float(times[row])) for row in turns[times > 0].nsmallest(_MOST_PAIRS).index]

    def report(self) -> RankingView:
        """The ranking. Displaying an Application shows this."""
        from msot_jupyter.views.application.ranking_view import RankingView

        predictions = self._predictions
        return RankingView(
            predictions.so_far,
            predictions.complete,
            lambda row: self.launch(row).run,
            lambda row: self.model(row).run,
        )

    def to_html(self, path: str | Path) -> None:
        """Writes one page with the ranking and its first comparisons. It needs no kernel or network."""
        self.report().to_html(path)

    @cached_property
    def _predictions(self) -> Predictions:
        from msot_jupyter.application.predictions import Predictions

        return Predictions(self.table)

    def _checked(self, row: int) -> int:
        if row not in range(len(self.table.rows)):
            raise IndexError(f"{self.name} has the rows 0 to {len(self.table.rows) - 1:,}, not {row!r}")
        return row

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.report())

    def __repr__(self) -> str:
        return self.report().text()


def read_application(path: str | PathLike[str], chip: Chip = None) -> Application:
    """Opens kernel_details.csv, op_summary*.csv, or a `*_ascend_pt` or `PROF_*` folder or its zip.

    A folder of several ranks opens as one. The chip is inferred from its clock and cores unless it is given.
    """
    from msot_jupyter.formats.read import read_launch_table
    from msot_jupyter.views.progress import reading_bar

    with closing(reading_bar()) as bar:
        return Application(read_launch_table(path, _chip(chip), bar.advance))


def read_either(
    path: str | PathLike[str], kernel: str | None = None, chip: Chip = None
) -> Profile | Application:
    """For magics and commands: an Application if there are several launches and `kernel` picks none."""
    from msot_jupyter.formats.read import read_trace_or_table
    from msot_jupyter.views.progress import reading_bar

    with closing(reading_bar()) as bar:
        found = read_trace_or_table(path, kernel, _chip(chip), bar.advance)
    return Application(found) if isinstance(found, LaunchTable) else Profile(Run(found))


def _chip(chip: Chip) -> ChipSpec | None:
    return None if chip is None else find_chip(chip)


@overload
def compare(baseline: Profile, other: Profile) -> Comparison: ...
@overload
def compare(baseline: Application, other: Application) -> ApplicationComparison: ...
def compare(
    baseline: Profile | Application, other: Profile | Application
) -> Comparison | ApplicationComparison:
    """What changed from `baseline` to `other`. Display it, or read `.table`, `.speedup` and `.headline`.

    Of two Profiles, either may be a model, a measured run or a part of one. Both must be vector, cube or mix
    operators. With one model and one measured run, `.gaps` has each pipe's predicted and measured time.
    Two Applications are matched by operator and shape.
    """
    if isinstance(baseline, Profile) and isinstance(other, Profile):
        from msot_jupyter.views.comparison import Comparison

        return Comparison(baseline.run, other.run)
    if isinstance(baseline, Application) and isinstance(other, Application):
        from msot_jupyter.analysis.application.changes import Changes
        from msot_jupyter.views.application.changes_view import ApplicationComparison

        changes = Changes(baseline.table, other.table)
        return ApplicationComparison(
            changes, lambda row: baseline.launch(row).run, lambda row: other.launch(row).run
        )
    role, wrong = ("other", other) if isinstance(baseline, Profile | Application) else ("baseline", baseline)
    cure = "; open a file with read(path)" * isinstance(wrong, str)
    cure += "; `launch(row)` gives an Application's Profile" * isinstance(wrong, Profile | Application)
    raise TypeError(
        f"compare takes two Profiles or two Applications, but `{role}` is a {type(wrong).__name__}{cure}"
    )
