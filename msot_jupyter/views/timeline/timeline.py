"""The timeline as users and other views hold it."""

from __future__ import annotations

import uuid
from abc import ABCMeta
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
import traitlets

from msot_jupyter.analysis.lanes import Layout, lay_out
from msot_jupyter.analysis.summary import counted, nouns
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Events, Ints, Trace
from msot_jupyter.views.pieces.html import notice, sentence_html
from msot_jupyter.views.timeline.offline import offline_html
from msot_jupyter.views.timeline.parts import Part, Parts
from msot_jupyter.views.timeline.still import timeline_svg
from msot_jupyter.views.view import View, picture

if TYPE_CHECKING:
    import pandas as pd

# Up to this many slices, everything travels with the widget and it never needs the kernel.
INLINE_SLICES = 10_000
_SHARED_TRAITS = (
    *("span", "axis", "window", "time_unit", "area"),
    *("picked", "highlighted", "markers", "cursor", "critical_path", "hidden"),
)


class _AbstractWithTraits(ABCMeta, traitlets.MetaHasTraits):
    pass


class Timeline(View, traitlets.HasTraits, metaclass=_AbstractWithTraits):
    """Each core's pipes over time.

    These follow the picture, and the picture follows them. Watch one with `observe(callback, name)`.

    window         the visible (start, end), in µs
    row            the selected instruction's row of `profile.events`, or None
    area           the dragged selection, or None; set it with `select`
    markers        dicts of name, start_us, end_us and color
    cursor         a time in µs to draw a line at, or None
    critical_path  whether all else is dimmed
    time_unit      "cycles" or "us"

    `selection` is the selected instructions as a DataFrame.
    """

    window: Any = traitlets.Tuple(traitlets.CFloat(), traitlets.CFloat())
    row = traitlets.CInt(None, allow_none=True)
    area: Any = traitlets.Dict(default_value=None, allow_none=True)
    markers: Any = traitlets.List(traitlets.Dict())
    cursor = traitlets.CFloat(None, allow_none=True)
    critical_path = traitlets.Bool(False)
    time_unit: Any = traitlets.Enum(["cycles", "us"])

    # The µs that the window can cover, and the name that timelines with one window share.
    span: Any = traitlets.Tuple(traitlets.CFloat(), traitlets.CFloat())
    axis = traitlets.Unicode()
    # The names of the parts that list the rows selected from Python and the highlighted ones, or "".
    picked = traitlets.Unicode()
    highlighted = traitlets.Unicode()
    # What the Filter hides: some lanes, and whether sets and waits.
    hidden: Any = traitlets.Dict({"lanes": [], "flags": False})

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._row_sets: dict[str, Ints] = {}
        self._sets_made = 0

    @property
    def selection(self) -> pd.DataFrame:
        """The selected rows of `profile.events`, less what is filtered out. Set rows, numbers or None."""
        rows: Ints | list[int] = [] if self.row is None else [self.row]
        if self.area is not None:
            # Rounding undoes the trip from ticks to µs and back.
            ticks = np.multiply([self.area["start_us"], self.area["end_us"]], self.run.trace.ticks_per_us)
            start, end = ticks.round(6)
            rows = self._layout.rows_in(start, end, self.area["lanes"])
        elif self.picked:
            rows = self._row_sets["picked"]
        return _table_of_rows(self.run.trace, self._layout.shown(np.asarray(rows, np.int64), **self.hidden))

    @selection.setter
    def selection(self, rows: pd.DataFrame | Sequence[int] | Ints | int | None) -> None:
        found = self._checked(rows)
        self.area = None
        self.picked = self._name_rows("picked", found) if len(found) > 1 else ""
        self.row = int(found[0]) if len(found) == 1 else None

    def select(
        self,
        start_us: float,
        end_us: float,
        *,
        cores: Collection[str] | str | None = None,
        units: Collection[str] | str | None = None,
    ) -> None:
        """Selects an interval, as a drag does: on all lanes, or on those of some cores and units."""
        start_us, end_us = _interval("A selection", start_us, end_us)
        names = self.run.trace.cores
        cores, units = _known("core", cores, names), _known("unit", units, self._layout.events.units)
        lanes = [
            at
            for at, lane in enumerate(self._layout.lanes)
            if names[lane.core] in cores and lane.unit in units
        ]
        self.selection = None
        self.area = {"start_us": start_us, "end_us": end_us, "lanes": lanes}

    def jump_to(self, row: int) -> None:
        """Selects an instruction and zooms to it."""
        at = self._layout.slice_of_row[self._checked(row)[0]]
        start, end = np.divide([self._layout.start[at], self._layout.end[at]], self.run.trace.ticks_per_us)
        margin = max(2 * (end - start), 0.05)
        self.window = (max(start - margin, self.span[0]), min(end + margin, self.span[1]))
        # After the window: the browser pans to a selection that is out of view, and would answer late.
        self.selection = row

    def highlight(self, rows: pd.DataFrame | Sequence[int] | Ints | int | None) -> None:
        """Dims all but some rows of `profile.events`. None ends it."""
        self.highlighted = "" if rows is None else self._name_rows("highlighted", self._checked(rows))

    def highlight_line(self, file: int, line: int) -> None:
        """Dims all but what a line issued, through its calls too. `file` indexes the trace's source files."""
        self.highlight(self._layout.rows_from_line(file, line))

    def build(self) -> Any:
        if not len(self._layout):
            return notice(self.text()).build()
        from msot_jupyter.views.timeline.widget import TimelineWidget

        parts = self._parts
        small = len(self._layout) <= INLINE_SLICES
        inline = {name: parts.get(name) for name in parts.names()} if small else {"preview": parts.preview()}
        widget = TimelineWidget(self._part, **self._widget_traits(), parts=inline)
        widget.links += [traitlets.link((self, name), (widget, name)) for name in _SHARED_TRAITS]
        widget.links += [traitlets.link((self, "row"), (widget, "slice"), (self._slice_of, self._row_of))]
        return widget

    def still(self) -> str:
        if not len(self._layout):
            return f"<p>{sentence_html(self.text())}</p>"
        return picture(timeline_svg(self._layout, self._parts.density), self.text())

    def fragment(self) -> str:
        if not len(self._layout):
            return self.still()
        names = [*self._parts.names(), *filter(None, (self.picked, self.highlighted))]
        traits = self._widget_traits() | {"axis": self.axis and "page"}  # the same on every run
        return offline_html(traits, ((name, self._part(name)) for name in names), self.still())

    def text(self) -> str:
        trace, layout = self.run.trace, self._layout
        if not len(layout):
            reason = trace.report.missing.get("timeline", "")
            return f"{trace.name} has no instructions to show on a timeline. {reason}".strip()
        count, cores = layout.instructions, len({lane.core for lane in layout.lanes})
        event, core = nouns(self.run)
        held = f"{counted(count, event)} on {counted(cores, core)}"
        return f"Timeline of {trace.name}: {held}, {trace.duration_us:,.3f} µs"

    @cached_property
    def _layout(self) -> Layout:
        return lay_out(self.run)

    @cached_property
    def _parts(self) -> Parts:
        return Parts(self.run, self._layout)

    def _part(self, name: str) -> Part:
        rows = self._row_sets.get(name.partition("/")[0])
        return self._parts.get(name) if rows is None else self._parts.slices(rows)

    def _widget_traits(self) -> dict[str, Any]:
        shared = {name: getattr(self, name) for name in _SHARED_TRAITS}
        return shared | {"outline": self._parts.outline(), "slice": self._slice_of(self.row)}

    def _name_rows(self, purpose: str, rows: Ints) -> str:
        """A new name each time, since the browser keeps the parts that it has been sent."""
        self._row_sets[purpose] = rows
        self._sets_made += 1
        return f"{purpose}/{self._sets_made}"

    def _slice_of(self, row: int | None) -> int:
        return -1 if row is None else int(self._layout.slice_of_row[row])

    def _row_of(self, at: int) -> int | None:
        """None for a range as well, which is not an instruction."""
        row = int(self._layout.row[at])
        return row if at >= 0 and row < self._layout.instructions else None

    def _checked(self, rows: Any) -> Ints:
        if hasattr(rows, "columns"):
            rows = rows.index
        found = np.ravel([] if rows is None else rows)
        count = self._layout.instructions
        if found.dtype == bool and len(found) == count:
            return np.flatnonzero(found)
        if found.size and found.dtype.kind not in "iu":
            raise TypeError(
                f"Give rows of profile.events, or their numbers, not values of type {found.dtype}"
            )
        if (outside := found[(found < 0) | (found >= count)]).size:
            raise ValueError(
                f"There is no row {outside[0]}: {self.run.trace.name} has {count:,} instructions"
            )
        return np.unique(found.astype(np.int64))

    @traitlets.default("span")
    def _whole_run(self) -> tuple[float, ...]:
        return tuple(tick / self.run.trace.ticks_per_us for tick in self._layout.extent)

    @traitlets.default("window")
    def _whole_span(self) -> Any:
        return self.span

    @traitlets.default("time_unit")
    def _unit_of_ticks(self) -> str:
        return "cycles" if self.run.trace.mhz == self.run.trace.ticks_per_us else "us"

    @traitlets.validate("window")
    def _check_window(self, proposal: Any) -> tuple[float, float]:
        return _interval("A window", *proposal.value)

    @traitlets.validate("row")
    def _check_row(self, proposal: Any) -> Any:
        self._checked(proposal.value)
        return proposal.value

    @traitlets.validate("time_unit")
    def _check_time_unit(self, proposal: Any) -> Any:
        if proposal.value == "cycles" and self.run.trace.mhz is None:
            raise ValueError(f"{self.run.trace.name} does not record its clock, so it has no cycles")
        return proposal.value

    @traitlets.validate("markers")
    def _complete_markers(self, proposal: Any) -> list[dict[str, Any]]:
        if any("start_us" not in marker for marker in proposal.value):
            raise ValueError('A marker needs a time, as in {"name": "stall", "start_us": 1.5}')
        markers = [{"name": "", "end_us": marker["start_us"], **marker} for marker in proposal.value]
        return [marker | {key: float(marker[key]) for key in ("start_us", "end_us")} for marker in markers]


def lock_axes(*timelines: Timeline) -> None:
    """Puts timelines on one axis of µs, so that they zoom and pan together, without the kernel."""
    span = min(timeline.span[0] for timeline in timelines), max(timeline.span[1] for timeline in timelines)
    axis = uuid.uuid4().hex
    for timeline in timelines:
        timeline.span, timeline.window, timeline.axis, timeline.time_unit = span, span, axis, "us"


def _table_of_rows(trace: Trace, rows: Ints) -> pd.DataFrame:
    """Those rows of `profile.events`, without making all the others."""
    from msot_jupyter.analysis.tables import events_table

    if events := trace.events:
        kind, core, start, end = (
            column[rows] for column in (events.kind, events.core, events.start, events.end)
        )
        site = None if events.site is None else events.site[rows]
        trace = replace(trace, events=Events(events.kinds, kind, core, start, end, site=site))
    return events_table(Run(trace)).set_axis(rows)


def _interval(what: str, start: float, end: float) -> tuple[float, float]:
    if not (isfinite(start) and isfinite(end) and start < end):
        raise ValueError(f"{what} is a start and a later end, in µs, not ({start}, {end})")
    return float(start), float(end)


def _known(what: str, asked: Collection[str] | str | None, known: Sequence[str]) -> set[str]:
    names = set(known if asked is None else [asked] if isinstance(asked, str) else asked)
    if unknown := names.difference(known):
        raise ValueError(f"There is no {what} {min(unknown)!r}. The {what}s are {', '.join(known)}")
    return names
