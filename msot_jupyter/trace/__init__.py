"""When things ran. A simulation and a real profile both become a Trace."""

from msot_jupyter.trace.counters import CoreCounters
from msot_jupyter.trace.events import Events, Ints, Kind, Role
from msot_jupyter.trace.sources import Site, SourceFile, Sources
from msot_jupyter.trace.trace import Range, Trace

__all__ = [
    "CoreCounters",
    "Events",
    "Ints",
    "Kind",
    "Range",
    "Role",
    "Site",
    "SourceFile",
    "Sources",
    "Trace",
]
