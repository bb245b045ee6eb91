"""Memory Workload: the diagram, its table, and how full each buffer is over time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msot_jupyter.analysis.buffers import BufferLoad, buffer_loads, rows_to_read, share_outline
from msot_jupyter.analysis.memory import PathLoad, memory_load, path_loads
from msot_jupyter.analysis.run import Run
from msot_jupyter.views.palette import OTHER_COLOR
from msot_jupyter.views.pieces.deferred import Deferred
from msot_jupyter.views.pieces.html import Stack, notice
from msot_jupyter.views.pieces.memory_diagram import METRICS, MemoryDiagram, path_name
from msot_jupyter.views.pieces.numbers import byte_size, percent, significant
from msot_jupyter.views.pieces.plot import SERIES_COLORS, Curve, Plot, linear_axis
from msot_jupyter.views.pieces.table import Column, table
from msot_jupyter.views.section import Choice, Section, frame, stored_pieces
from msot_jupyter.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_PATHS_HINT = "reads and writes between GM and L2 share one peak"
PATH_COLUMNS = (
    Column("Path", "path", path_name),
    Column("Bytes", "bytes", byte_size),
    Column("Transfers", "transfers"),
    Column("Requests", "requests"),
    Column("GB/s", "gb_per_s", significant),
    Column("Active GB/s", "active_gb_per_s", significant),
    Column("Peak GB/s", "peak_gb_per_s", significant),
    Column("Share of peak", "peak_share", percent, bar=True),
)
_BUFFER_COLUMNS = (
    Column("Core", "core"),
    Column("Memory", "memory"),
    Column("Mean in use", "mean_bytes", byte_size),
    Column("Peak in use", "peak_bytes", byte_size),
    Column("Capacity", "capacity", byte_size),
    Column("Peak over capacity", "peak_share", percent, bar=True),
)
_ROWS_AT_ONCE = 100_000  # with more on the cores that are drawn, occupancy fills in after the diagram
_MOST_STEPS = 400


class Memory(Section):
    """What moved where. `table` has a row for each path, and `buffers` the occupancy of each buffer."""

    topic = "memory"

    @property
    def table(self) -> pd.DataFrame:
        return frame(path_loads(self.scoped), PathLoad)

    @property
    def buffers(self) -> pd.DataFrame:
        return frame(buffer_loads(self.scoped), BufferLoad).drop(columns=["times_us", "bytes"])

    @property
    def buffer_steps(self) -> pd.DataFrame:
        """The bytes in use in each memory, from each time on."""
        loads = frame(buffer_loads(self.scoped), BufferLoad)[["core", "memory", "times_us", "bytes"]]
        steps = loads.explode(["times_us", "bytes"], ignore_index=True)
        return steps.astype({"times_us": float, "bytes": int}).rename(columns={"times_us": "time_us"})

    def choices(self) -> dict[str, Choice]:
        return {"show": Choice("Show", list(METRICS))}

    def brief_pieces(self, run: Run) -> list[View]:
        return [MemoryDiagram(memory_load(run), str(self.chosen["show"]))] if path_loads(run) else []

    def pieces(self, run: Run) -> list[View]:
        used = [path for path in path_loads(run) if path.bytes or path.gb_per_s]
        paths = [table("Paths", used, PATH_COLUMNS, _PATHS_HINT)] if used else []
        rows = rows_to_read(run)
        buffers: list[View] = []
        if rows > _ROWS_AT_ONCE:
            buffers = [Deferred(lambda: _occupancy(run), "Working out buffer occupancy…")]
        elif rows and buffer_loads(run):
            buffers = [_occupancy(run)]
        return [*self.brief_pieces(run), *paths, *buffers, *stored_pieces(run, "memory")]


def _occupancy(run: Run) -> View:
    loads = buffer_loads(run)
    cores = dict.fromkeys(load.core for load in loads)
    size = (960 if len(cores) == 1 else 480, 220)
    charts = [_occupancy_chart(run, [load for load in loads if load.core == core], size) for core in cores]
    too_full = [
        f"At its fullest, {load.memory} holds {byte_size(load.peak_bytes)} and has room for "
        f"{byte_size(load.capacity)}, so no chip could keep this schedule. Reuse or shrink tensors."
        for load in loads
        if load.peak_share > 1
    ]
    warning = [notice(*too_full, warning=True)] if too_full else []
    return Stack([Stack(charts, across=len(cores) > 1), *warning, table("", loads, _BUFFER_COLUMNS)])


def _occupancy_chart(run: Run, loads: Sequence[BufferLoad], size: tuple[int, int]) -> Plot:
    end = run.trace.duration_us
    curves, legend = [Curve([(0, 100), (end, 100)], OTHER_COLOR, dashed=True, width=1)], []
    for load, color in zip(loads, SERIES_COLORS, strict=False):
        times, shares = share_outline(load, end, _MOST_STEPS)
        corners = zip([*times.repeat(2)[1:], end], 100 * shares.repeat(2), strict=True)
        curves.append(Curve([(0, 0), *corners, (end, 0)], color, fill=0.15, width=1.5))
        legend.append((load.memory, color))
    top = 110 * max(1, *(load.peak_share for load in loads))
    axes = linear_axis("Time (µs)", end), linear_axis("% of capacity", top)
    hint = f"on {loads[0].core}" if loads[0].core else ""
    return Plot("Buffer occupancy", axes, curves, hint=hint, legend=legend, size=size)
