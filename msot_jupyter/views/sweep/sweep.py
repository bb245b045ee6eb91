"""A sweep: the ranking, a chart, and the views of the configuration that is chosen."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from html import escape
from typing import Any

from msot_jupyter.analysis.trials import Trials
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.comparison import Comparison
from msot_jupyter.views.pieces.deferred import widget_or_failure
from msot_jupyter.views.pieces.html import Html, Stack, notice, styled
from msot_jupyter.views.pieces.numbers import byte_size
from msot_jupyter.views.pieces.plot import Plot
from msot_jupyter.views.pieces.table import Column, table
from msot_jupyter.views.report import Report
from msot_jupyter.views.sweep.sweep_chart import sweep_chart
from msot_jupyter.views.view import View

_MOST_OPTIONS = 1000  # of a drop-down
_STYLE = """<style>
.msot .msot-failures .msot-scroll { max-height: 200px }
.msot .msot-ranking .msot-scroll { max-height: 320px }
</style>"""


class SweepView(View):
    """`chosen` is the number of the configuration whose views are shown, and `choose` changes it."""

    def __init__(self, trials: Trials, run_of: Callable[[int], Run], baseline: Run | None = None) -> None:
        self._trials, self._run_of, self._given_baseline = trials, run_of, baseline
        self.chosen = next(iter(trials.ranking or trials.failed), 0)
        self.compared = True
        self.body: View = notice()
        self._tab: str | None = None
        self._is_setting = False

    def choose(self, number: int | None = None, *, compared: bool | None = None) -> None:
        """As the controls do. Unless `compared`, the configuration is shown alone."""
        wanted = self.chosen if number is None else number, self.compared if compared is None else compared
        if wanted != (self.chosen, self.compared):
            self._trials.outcomes[wanted[0]]  # refuses an unknown number
            self.chosen, self.compared = wanted
            if self.is_live:
                self._refresh()

    def _header(self) -> list[View]:
        trials = self._trials
        html = (
            f'<div class="msot-summary">{_STYLE}<b>{escape(trials.name)}</b> · {escape(trials.headline())}'
            f'<div class="msot-muted">{trials.tally()}</div></div>'
        )
        header = Html(html, f"{trials.name}: {trials.headline()}\n  {trials.tally()}")
        return [header, *(notice(warning, warning=True) for warning in trials.warnings())]

    def _tables(self) -> tuple[Html, Html]:
        trials, outcomes = self._trials, self._trials.outcomes
        which = [
            Column("No.", lambda at: at, str),
            *(Column(name, partial(self._choice, name)) for name in trials.varied),
        ]
        writes_differ = len({outcomes[at].gm_bytes_written for at in trials.ranking}) > 1
        figures = [
            Column("Duration (µs)", lambda at: outcomes[at].duration_us, "{:,.3f}".format),
            Column("Speedup", trials.speedup, "{:.2f}×".format),
            Column("Bound", lambda at: outcomes[at].bound and f"{outcomes[at].bound}, {outcomes[at].unit}"),
            *[Column("Written to GM", lambda at: outcomes[at].gm_bytes_written, byte_size)] * writes_differ,
        ]
        ranking = table(
            "Ranking",
            trials.ranking,
            which + figures,
            "Fastest first. A click shows a row's views.",
            pick=True,
        )
        reason = Column("Reason", lambda at: outcomes[at].reason, prose=True)
        failures = table("Failed", trials.failed, [*which, reason], pick=True)
        return _classed(ranking, "msot-ranking"), _classed(failures, "msot-failures")

    def _choice(self, name: str, number: int) -> str:
        return self._trials.choices(number)[name]

    def _overview(self, ranking: Html, failures: Html) -> list[View]:
        chart = [sweep_chart(self._trials)] if len(self._trials.ranking) > 1 else []
        is_narrow = all(isinstance(at, Plot) for at in chart)  # bars need the whole width
        return [*self._header(), Stack([ranking, *chart], across=is_narrow), failures]

    def _named_run(self, number: int) -> Run:
        run = self._run_of(number)
        return Run(replace(run.trace, name=self._trials.label(number)), run.simulation)

    @cached_property
    def _baseline(self) -> Run | None:
        first = self._trials.first
        return self._given_baseline or (None if first is None else self._named_run(first))

    def _details(self) -> View:
        """A configuration that failed a check has its own views, which show the finding."""
        trials, number = self._trials, self.chosen
        label, reason = trials.label(number), trials.outcomes[number].reason
        try:
            run = self._named_run(number)
        except Exception as error:  # noqa: BLE001 - the user's model raised it
            return notice(f"{label}: {reason or error}", warning=True)
        if reason or not self.compared or (number == trials.first and not self._given_baseline):
            return Report(run)
        try:
            return Comparison(self._baseline or run, run)
        except Exception as error:  # noqa: BLE001 - as above, or the two are not alike
            return Stack([notice(f"Not compared: {error}", warning=True), Report(run)])

    def build(self) -> Any:
        import ipywidgets

        trials = self._trials
        tables = self._tables()
        self._pickers = [piece.widget for piece in tables]
        for picker in self._pickers:
            picker.keeps_pick = True
            picker.observe(lambda change: self._picked(int(change.new)), "picked")
        self._selectors = self._new_selectors()
        against = "Against the baseline" if self._given_baseline else "Against the first"
        self._mode = ipywidgets.ToggleButtons(
            options=[(against, True), ("Alone", False)], value=self.compared
        )
        self._mode.observe(lambda change: self.choose(compared=change.new), "value")
        controls = [*self._selectors, *[self._mode] * bool(trials.ranking)]
        self._holder = ipywidgets.Box().add_class("msot-stack")
        self._refresh()
        overview = [piece.widget for piece in self._overview(*tables)]
        row = ipywidgets.HBox(controls).add_class("msot-controls").add_class("msot-selectors")
        return ipywidgets.Box([*overview, row, self._holder]).add_class("msot-stack")

    def _new_selectors(self) -> list[Any]:
        """One for each name if they combine freely, and otherwise one list of the configurations."""
        import ipywidgets

        trials = self._trials
        self._is_grid = bool(trials.by_choices) and all(
            len(at) <= _MOST_OPTIONS for at in trials.varied.values()
        )
        if self._is_grid:
            found = [ipywidgets.Dropdown(options=at, description=name) for name, at in trials.varied.items()]
        else:
            numbers = dict.fromkeys(
                [*trials.ranking[:_MOST_OPTIONS], *trials.failed[:_MOST_OPTIONS], self.chosen]
            )
            options = [(f"No.{at}: {trials.label(at)}", at) for at in numbers]
            found = [ipywidgets.Dropdown(options=options, description="Configuration")]
        for selector in found:
            selector.observe(self._selected, "value")
        return found

    def _selected(self, _change: object) -> None:
        values = tuple(selector.value for selector in self._selectors)
        self._picked(self._trials.by_choices[values] if self._is_grid else values[0])

    def _picked(self, number: int) -> None:
        if not self._is_setting:
            self.choose(number)

    def _refresh(self) -> None:
        self._is_setting = True  # setting the selectors one by one passes through other configurations
        try:
            values = self._trials.choices(self.chosen).values() if self._is_grid else [self.chosen]
            for selector, value in zip(self._selectors, values, strict=True):
                if self._is_grid or value in dict(selector.options).values():
                    selector.value = value
            for picker in self._pickers:
                picker.picked = str(self.chosen)
            self._mode.value = self.compared
        finally:
            self._is_setting = False
        old, self.body = self.body, self._details()
        if isinstance(old, Report | Comparison):  # stay on the tab that the user opened
            self._tab = None if old.tabs.current == old.tabs.titles[0] else old.tabs.current
        if isinstance(self.body, Report | Comparison) and self._tab in self.body.tabs.titles:
            self.body.tabs.current = str(self._tab)
        self._holder.children = [widget_or_failure(lambda: self.body)]
        old.close()

    def still(self) -> str:
        body = self.body if self.is_live else self._details()
        return styled(Stack([*self._overview(*self._tables()), body]).still())

    def text(self) -> str:
        return Stack([*self._header(), *self._tables()]).text()


def _classed(piece: Html, name: str) -> Html:
    return Html(piece.still() and f'<div class="{name}">{piece.still()}</div>', piece.text())
