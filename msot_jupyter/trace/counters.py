"""Totals for one core: what a device's counters report, and what a list of events adds up to."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
