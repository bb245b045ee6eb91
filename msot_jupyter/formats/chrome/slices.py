"""What one trace file holds, as columns, before its pids and names are given a meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.trace import Ints, TextColumn

Id = int | float | str | None
Floats = NDArray[np.float64]


class Operands(NamedTuple):
    """The arguments that executions of one instruction share."""

    code: str | None = None
    pc_addr: str | int | None = None
    process_bytes: int | None = None
    cycles: int | None = None
    size: int | None = None
    ops: int | None = None


class FlowEnd(NamedTuple):
    flow: int
    lane: int  # index into Slices.flow_lanes
    ts: float
    starts: bool
    binds_next: bool  # it attaches to the next slice that begins, not to the enclosing one


@dataclass
class Slices:
    """One row a slice, in the file's order. Times are microseconds after `origin`."""

    envelope: dict[str, Any]
    origin: int
    labels: Sequence[tuple[Id, Id, Id]]  # pid, tid and name
    label: Ints
    operands: Sequence[Operands]
    operand: Ints
    start: Floats
    end: Floats
    link: Ints  # equal for slices begun with the same id; -1 for none
    details: TextColumn
    flow_ends: NDArray[np.float64]  # one FlowEnd in each row
    flow_lanes: Sequence[tuple[Id, Id]]
    notes: list[str]
    # By the metadata event's name, pid and tid. Ids are text, since one file may spell them both ways.
    metadata: dict[tuple[str, str, str], Any] = field(default_factory=dict)
    counters: dict[tuple[str, str, str], list[tuple[float, float]]] = field(default_factory=dict)
