"""Memory Workload: the diagram, its table, and how full each buffer is over time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msot_jupyter.analysis.memory import PathLoad, memory_load, path_loads
from msot_jupyter.analysis.run import Run
from msot_jupyter.views.pieces.memory_diagram import METRICS, MemoryDiagram, path_name
from msot_jupyter.views.pieces.numbers import byte_size, percent, significant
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


class Memory(Section):
    """What moved where. `table` has a row for each path, and `buffers` the occupancy of each buffer."""

    topic = "memory"

    @property
    def table(self) -> pd.DataFrame:
        return frame(path_loads(self.scoped), PathLoad)

    def choices(self) -> dict[str, Choice]:
        return {"show": Choice("Show", list(METRICS))}

    def brief_pieces(self, run: Run) -> list[View]:
        return [MemoryDiagram(memory_load(run), str(self.chosen["show"]))] if path_loads(run) else []

    def pieces(self, run: Run) -> list[View]:
        used = [path for path in path_loads(run) if path.bytes or path.gb_per_s]
        paths = [table("Paths", used, PATH_COLUMNS, _PATHS_HINT)] if used else []
        return [*self.brief_pieces(run), *paths, *stored_pieces(run, "memory")]
