"""What a sweep gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msot_jupyter.analysis.trials import Config, Trials
from msot_jupyter.profile import Profile
from msot_jupyter.tuning.trial import Subject

if TYPE_CHECKING:
    import pandas as pd

    from msot_jupyter.views.sweep.sweep import SweepView


class Sweep:
    """Every configuration's result. Display it for the ranking, a plot and each one's views."""

    def __init__(self, trials: Trials, subject: Subject, winner: Profile | None) -> None:
        self.trials, self._subject, self._winner = trials, subject, winner

    @property
    def best(self) -> Config | None:
        """The fastest configuration that passed every check, or None if none did."""
        return None if self.trials.best is None else dict(self.trials.configs[self.trials.best])

    @property
    def table(self) -> pd.DataFrame:
        """One row for each configuration, indexed by its number: the fastest first, failures last.

        After the configuration's own: duration_us, speedup, cycles, bound, unit, gm_bytes_written, status
        and reason.
        """
        return self.trials.table()

    @property
    def profile(self) -> Profile:
        """The best configuration's."""
        if self._winner is None:
            raise ValueError("no configuration passed its checks; `.table` gives the reasons")
        return self._winner

    def profile_of(self, number: int) -> Profile:
        """Runs a configuration again, by its number in `table`. If it raised, so does this."""
        trials = self.trials
        if number not in range(len(trials.configs)):
            raise IndexError(f"the configurations are numbered 0 to {len(trials.configs) - 1}, not {number}")
        if number == trials.best:
            return self.profile
        profile, then = self._subject.profile(trials.configs[number]), trials.outcomes[number].duration_us
        if then not in (None, profile.duration_us):
            raise ValueError(
                f"{trials.label(number)} no longer takes the time that the sweep found, since the model or "
                "its variables have changed; run the sweep again"
            )
        return profile

    def view(self, baseline: Profile | None = None) -> SweepView:
        """What displaying it shows. Configurations are compared against `baseline`, or else the first."""
        from msot_jupyter.views.sweep.sweep import SweepView

        against = baseline.run if baseline else None
        return SweepView(self.trials, lambda number: self.profile_of(number).run, against)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.view())

    def __repr__(self) -> str:
        return self.view().text()
