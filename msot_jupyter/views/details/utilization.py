"""Compute Workload: the Pipe Utilization bars and the instruction table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msot_jupyter.analysis.summary import counted, nouns, plural
from msot_jupyter.analysis.totals import core_counters, working_cores
from msot_jupyter.analysis.workload import InstructionLoad, PipeLoad, breakdown, instruction_loads, pipe_loads
from msot_jupyter.simulate.run import Run
from msot_jupyter.views.details.section import Section, frame, stored_pieces
from msot_jupyter.views.palette import unit_color
from msot_jupyter.views.pieces.bar_chart import MOST_SHADES, Bar, BarChart
from msot_jupyter.views.pieces.numbers import byte_size, cycles_or_us, percent, significant, whole
from msot_jupyter.views.pieces.table import Column, table
from msot_jupyter.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_MOST_BARS = 40  # a foreign trace may have thousands of lanes

PIPE_COLUMNS = (
    Column("Pipe", "label"),
    Column("Instructions", "instructions"),
    Column("Cycles", "cycles"),
    Column("Time (µs)", "busy_us", significant),
    Column("Utilization", "utilization", percent, bar=True),
)
INSTRUCTION_COLUMNS = (
    Column("Pipe", "label"),
    Column("Instruction", "name"),
    Column("Count", "executed"),
    Column("Cycles", "cycles"),
    Column("Mean cycles", "mean_cycles", significant),
    Column("Time (µs)", "busy_us", lambda time: significant(round(time, 5))),  # a file's times are rounded
    Column("Share of pipe", "share", percent, bar=True),
    Column("Bytes", "bytes", byte_size),
    Column("Active GB/s", "gb_per_s", significant),
    Column("Operations", "ops", whole),
)


class Utilization(Section):
    """How busy each pipe is. `table` has a row for each bar, and `instructions` for each instruction."""

    topic = "utilization"

    @property
    def table(self) -> pd.DataFrame:
        return frame(pipe_loads(self.scoped), PipeLoad)

    @property
    def instructions(self) -> pd.DataFrame:
        return frame(instruction_loads(self.scoped), InstructionLoad)

    def pieces(self, run: Run) -> list[View]:
        pipes, instructions = pipe_loads(run), instruction_loads(run)
        pieces: list[View] = []
        several = any(pipe.cores > 1 for pipe in pipes)
        event, core = nouns(run)
        if pipes:
            span = "the whole trace" if run.trace.timing == "foreign" else "the core's own time"
            hint = f"busy time over {span}" + f", as the mean of the {plural(core)}" * several
            if idle := len(core_counters(run)) - len(working_cores(run)):
                hint += f"; {counted(idle, 'idle core')} left out"
            pieces.append(
                BarChart("Pipe Utilization", [_bar(run, at) for at in pipes[:_MOST_BARS]], hint=hint)
            )
        if instructions:
            columns = [
                at._replace(heading=event.title()) if at.value == "name" else at for at in INSTRUCTION_COLUMNS
            ]
            hints = [f"all {plural(core)} together"] * several
            hints += ["time that overlaps counts once, except in the mean"] * (
                run.trace.timing == "simulator"
            )
            pieces.append(table(plural(event).title(), instructions, columns, "; ".join(hints)))
        else:
            pieces += [table("Pipes", pipes, PIPE_COLUMNS)] if pipes else []
        return pieces + stored_pieces(run, "compute")


def _bar(run: Run, pipe: PipeLoad) -> Bar:
    segments = breakdown(run, pipe, MOST_SHADES)
    time = cycles_or_us(pipe.cycles, pipe.busy_us)
    tip = [f"{pipe.label}: {percent(pipe.utilization)}", f"Cycles: {time.removesuffix(' cycles')}"]
    if pipe.cycles is None:
        tip[1] = f"Busy: {time}"
    if pipe.cores > 1:
        tip[1] += f" (mean of {counted(pipe.cores, nouns(run)[1])})"
        tip.append(f"Busiest: {pipe.busiest_core}, {percent(pipe.highest_utilization)}")
    for name, share, cycles in segments:
        tip.append(f"  {name}: {percent(share)}" + ("" if cycles is None else f", {cycles_or_us(cycles, 0)}"))
    shares = [segment.utilization for segment in segments] or [pipe.utilization]
    return Bar(
        pipe.label, shares, f"{percent(pipe.utilization)} · {time}", "\n".join(tip), unit_color(pipe.unit)
    )
