"""The debugger's widgets. They hold no state: each change goes to the Debugger, and comes back."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from msot_jupyter.views import lifetime
from msot_jupyter.views.debugger.listing import Listing, listing_html
from msot_jupyter.views.details.source_listing import pick_key
from msot_jupyter.views.pieces.html import notice
from msot_jupyter.views.pieces.none_option import chosen_in, options_of, show_in
from msot_jupyter.views.pieces.panel import Panel

if TYPE_CHECKING:
    from msot_jupyter.views.debugger.debugger import Debugger

_OPERANDS = "this instruction's operands"


class Controls:
    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._is_refreshing = debugger, False
        program = debugger.stops.program
        ahead, behind = "the next instruction that starts", "the instruction that started before"
        if debugger.by_lines:
            ahead, behind = "this core's next line", "this core's previous line"
        moves = [
            self._button("Restart", "Go to the first instruction", debugger.restart),
            self._button("Reverse", "Run back to the last breakpoint", debugger.reverse),
            self._button("Step back", f"Go to {behind}", debugger.step_back),
            self._button("Step", f"Go to {ahead}", debugger.step),
            self._button("Step out", "Run until this function has returned", debugger.step_out),
            self._button("Finish", "Run until this instruction has ended", debugger.finish),
            self._button("Continue", "Run to the next breakpoint", debugger.resume),
        ]
        if debugger.tensors:
            moves.append(
                self._button("To NaN", "Run until a NaN or an infinity is written", debugger.run_to_nan)
            )
        cores = widgets.Dropdown(description="Core", options=options_of("all", program.cores))
        self._core = self._input(cores, debugger.focus)
        self._slider = self._input(
            widgets.IntSlider(max=debugger.stops.duration, readout=False), debugger.go_to
        )
        kinds = widgets.Dropdown(description="Break at", options=["line", "instruction", "cycle", "range"])
        self._kind = self._input(kinds, self._change_kind)
        self._where = self._input(
            widgets.Text(placeholder="type, then Enter", continuous_update=False), self._add
        )
        self._points = _row()
        self._shown_points: list[Any] = []
        self._tensor = self._input(widgets.Dropdown(description="Values"), self._change_tensor)
        self._part = widgets.Text(description="Part", placeholder="2, 16:32", continuous_update=False)
        self._form = widgets.ToggleButtons(options=[("Table", False), ("Heat map", True)])
        watching = _row(self._tensor, *[self._input(one, self._watch) for one in (self._part, self._form)])
        self._listing = Listing(html=listing_html(program.sources))
        self._listing.on_msg(lambda _, message, __: self._attempt(self._toggle, message["line"]))
        self._status, self._problem, self._state, self._values = Panel(), Panel(), Panel(), Panel()
        self.root = widgets.Box(
            [
                _row(*moves, self._core, self._kind, self._where, self._points),
                self._slider,
                self._status,
                self._problem,
                widgets.Box([self._listing, self._state]).add_class("msot-stop"),
                watching,
                self._values,
                debugger.timeline.widget,
            ]
        )
        self.root.add_class("msot-stack").add_class("msot-debugger")
        self._core.layout.display = None if len(program.cores) > 1 else "none"
        watching.layout.display = None if debugger.tensors else "none"
        debugger.on_change = self._refresh
        self._refresh()

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> Any:
        button = widgets.Button(description=text, tooltip=tip)
        button.on_click(lambda _: self._attempt(action))
        return button

    def _input(self, widget: Any, action: Callable[[Any], object]) -> Any:
        def changed(_: object) -> None:
            if not self._is_refreshing:
                self._attempt(action, chosen_in(widget))

        widget.observe(changed, "value")
        return widget

    def _attempt(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except Exception as error:  # noqa: BLE001 - the user would never see a callback's traceback
            self._problem.html = notice(*str(error).splitlines(), warning=True).still()

    def _add(self, text: str) -> None:
        kind, where = self._kind.value, text.strip()
        number = where.replace(",", "")
        if where and kind in ("line", "cycle") and not number.isdecimal():
            raise ValueError(f"A {kind} is a whole number, not {where!r}")
        if where:
            target: Any = int(number) if number.isdecimal() and kind != "range" else where
            self._debugger.break_at(**{kind: target})
            self._where.value = ""

    def _toggle(self, key: str) -> None:
        known = [point for point in self._debugger.breakpoints if pick_key(point.place) == key]
        if known:
            self._debugger.clear(known[0])
        else:
            file, line = map(int, key.split(":"))
            self._debugger.break_at(line, file=file)

    def _change_kind(self, _: object) -> None:
        self._where.value = self._problem.html = ""

    def _change_tensor(self, name: str | None) -> None:
        self._debugger.watch(name, heat_map=self._form.value)

    def _watch(self, _: object) -> None:
        self._debugger.watch(chosen_in(self._tensor), self._part.value, heat_map=self._form.value)

    def _refresh(self) -> None:
        debugger, stop = self._debugger, self._debugger.stop
        if self.root.comm is None:
            return
        self._is_refreshing = True
        try:
            show_in(self._core, debugger.focused)
            self._slider.value = stop.cycle
            name, self._part.value, self._form.value = debugger.watched
            names = dict.fromkeys(filter(None, [*debugger.tensors, name]))
            self._tensor.options, self._part.disabled = options_of(_OPERANDS, list(names)), name is None
            show_in(self._tensor, name)
        finally:
            self._is_refreshing = False
        program = debugger.stops.program
        stack = [] if stop.row is None else program.sources.stack(int(program.site[stop.row]))
        self._listing.stack = [pick_key(frame[:2]) for frame in stack]
        self._listing.breakpoints = [pick_key(point.place) for point in debugger.breakpoints]
        self._show_breakpoints()
        self._status.html, self._problem.html = debugger.status_panel().still(), ""
        self._state.html = debugger.state_panel().still()
        self._values.html = debugger.values_panel().still()

    def _show_breakpoints(self) -> None:
        debugger, old = self._debugger, self._points.children
        if self._shown_points != debugger.breakpoints:
            self._shown_points = debugger.breakpoints
            self._points.children = [
                self._button(f"{point.label} ×", "Remove this breakpoint", partial(debugger.clear, point))
                for point in debugger.breakpoints
            ]
            lifetime.discard(*old)


def _row(*children: Any) -> Any:
    return widgets.Box(children).add_class("msot-controls")
