"""What every analysis starts from."""

from dataclasses import dataclass
from typing import Any

from msot_jupyter.trace import Trace


@dataclass(frozen=True, eq=False)
class Run:
    trace: Trace
    simulation: Any = None  # simulate.simulation.Simulation, for a model
