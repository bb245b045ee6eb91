"""Totals for one core: what a device's counters report, and what a list of events adds up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

AVERAGE = "average"  # starts the name of a core that stands for all of its kind


@dataclass(frozen=True)
class CoreCounters:
    """A figure that the source lacks is a missing key or None, never zero."""

    core: str
    kind: str  # "cube", "vector", or "mix" for a model's core that uses both
    duration_us: float
    cycles: float | None = None
    busy_us: Mapping[str, float] = field(default_factory=dict)  # by unit, without waits
    instructions: Mapping[str, int] = field(default_factory=dict)  # by unit
    bytes: Mapping[str, float] = field(default_factory=dict)  # by path: GM_TO_UB, UB_TO_VECTOR, ...
    ops: Mapping[str, float] = field(default_factory=dict)  # by unit; a multiply-add is two
    l2_hit_rate: float | None = None  # 0 to 1
    block: int | None = None  # on board: the block that it ran. The sub-cores of a mix block share one
    wait_us: Mapping[str, float] = field(default_factory=dict)  # by unit
    # As measured, by path, in 2^30 bytes a second over the core's time (the whole task's, for mix), and as
    # a share of the path's peak, 0 to 1. Reading and writing L2 from GM are GM_TO_L2 and L2_TO_GM.
    gb_per_s: Mapping[str, float] = field(default_factory=dict)
    peak_share: Mapping[str, float] = field(default_factory=dict)
    gm_bytes: float | None = None  # read and written: Core Occupancy's throughput
    requests: Mapping[str, int] = field(default_factory=dict)  # by path, where a file has the counts
