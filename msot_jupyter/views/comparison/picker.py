"""Two drop-downs over a notebook's runs, and the comparison of the two that they name."""

from collections.abc import Callable, Sequence
from typing import Any

from msot_jupyter.analysis.comparison.run_history import History
from msot_jupyter.analysis.summary import microseconds
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.comparison.comparison import Comparison
from msot_jupyter.views.pieces.deferred import widget_or_failure
from msot_jupyter.views.pieces.html import notice, styled
from msot_jupyter.views.view import View

# A drop-down's value is a run's number in the history, or this for the default, which moves as cells run.
_FOLLOW = 0
_ROLES = {"Baseline": "The run before it", "Comparison": "The latest run"}


class Picker(View):
    """`named` gives the runs that variables hold, which stay listed after the history has dropped them."""

    def __init__(self, history: History, named: Callable[[], Sequence[Run]]) -> None:
        self._history, self._named = history, named
        self._pinned: dict[str, Run | None] = dict.fromkeys(_ROLES)
        self._shown: tuple[Run | None, Run | None] | None = None
        self._body: View = notice()
        self._tab: str | None = None
        self._is_listing = False

    def _runs(self) -> list[Run]:
        return self._history.runs([*self._named(), *filter(None, self._pinned.values())])

    def _chosen(self, runs: Sequence[Run]) -> tuple[Run | None, Run | None]:
        other = self._pinned["Comparison"] or next(iter(runs), None)
        return self._pinned["Baseline"] or (other and self._history.before(other, runs)), other

    def _view(self) -> View:
        baseline, other = self._chosen(self._runs())
        if baseline is None or other is None:
            return notice(
                "There is no earlier run to compare with. Run a %%kpp cell, change it and run it again; "
                "this view follows."
            )
        try:
            return Comparison(baseline, other)
        except ValueError as error:
            return notice(f"{error}.", warning=True)

    def build(self) -> Any:
        import ipywidgets

        self._controls = {role: ipywidgets.Dropdown(description=role) for role in _ROLES}
        for role, control in self._controls.items():
            control.observe(lambda change, role=role: self._pick(role, change.new), "value")
        controls = ipywidgets.HBox(list(self._controls.values())).add_class("msot-controls")
        self._holder, self._shown = ipywidgets.Box().add_class("msot-stack"), None
        self._update()
        return ipywidgets.Box([controls.add_class("msot-picker"), self._holder]).add_class("msot-stack")

    def refresh(self) -> None:
        """Catches up with the notebook. Once its widget is closed, it lets go of its runs instead."""
        if self.is_live:
            self._update()
        else:
            self._shown, self._body, self._pinned = None, notice(), dict.fromkeys(_ROLES)

    def _pick(self, role: str, number: int) -> None:
        if not self._is_listing:
            origins = self._history.origins
            self._pinned[role] = next((run for run in self._runs() if origins[run].number == number), None)
            self._update()

    def _update(self) -> None:
        runs = self._runs()
        chosen = self._chosen(runs)
        self._list(runs, chosen)
        if chosen != self._shown:
            old, self._body, self._shown = self._body, self._view(), chosen
            self._tab = old.tabs.current if isinstance(old, Comparison) else self._tab
            if isinstance(self._body, Comparison) and self._tab in self._body.tabs.titles:
                self._body.tabs.current = str(self._tab)
            self._holder.children = [widget_or_failure(lambda: self._body)]
            old.close()

    def _list(self, runs: Sequence[Run], chosen: Sequence[Run | None]) -> None:
        origins = self._history.origins
        listed = [(self._label(run), origins[run].number) for run in runs]
        self._is_listing = True  # new options reset a drop-down's value, which is not the user's choice
        try:
            for (role, following), run in zip(_ROLES.items(), chosen, strict=True):
                control, pinned = self._controls[role], self._pinned[role]
                now = f": #{origins[run].number} {origins[run].name}" if run and not pinned else ""
                options = ((following + now, _FOLLOW), *listed)
                if options != control.options:
                    control.options = options
                control.value = origins[pinned].number if pinned else _FOLLOW
        finally:
            self._is_listing = False

    def _label(self, run: Run) -> str:
        origin = self._history.origins[run]
        cell = f" · In[{origin.prompt}]" if origin.prompt else ""
        return f"#{origin.number} {origin.name}{cell} · {microseconds(run.trace.duration_us)}"

    def still(self) -> str:
        view = self._view()
        return view.still() if isinstance(view, Comparison) else styled(view.still())

    def text(self) -> str:
        return self._view().text()
