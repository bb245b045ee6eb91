"""Slices of time on the lanes of cores, as numpy columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.core import UNITS

Ints = NDArray[np.integer[Any]]


class Role(IntEnum):
    WORK = 0  # the only role that makes a unit busy
    SET = 1
    WAIT = 2
    BARRIER = 3


class Kind(NamedTuple):
    """What events that differ only in time and place have in common."""

    name: str  # VADD, MOV-GM_TO_UB, SET_FLAG
    unit: str  # MTE2, VECTOR, or a foreign trace's own lane name
    role: Role = Role.WORK
    bytes: int | None = None  # moved, for a transfer
    ops: int | None = None  # elements for a vector instruction; m * k * n multiply-adds for MMAD
    path: str | None = None  # GM_TO_UB, for a transfer
    dtype: str | None = None  # of the first input
    # Bytes that a compute instruction moves between its unit and a memory: (("UB_TO_VECTOR", 512), ...).
    # The others are VECTOR_TO_UB, L0A_TO_CUBE, L0B_TO_CUBE, L0C_TO_CUBE and CUBE_TO_L0C.
    traffic: tuple[tuple[str, int], ...] = ()
    detail: str = ""  # the operands, as text
    rows: int | None = None  # of a model's transfer: the unbroken runs of bytes that it is made of


@dataclass(frozen=True, eq=False)
class Events:
    """One row an instruction, in issue order. Times are in the ticks of the Trace."""

    kinds: Sequence[Kind]
    kind: Ints  # index into `kinds`
    core: Ints  # index into Trace.cores
    start: NDArray[Any]  # int64 cycles from a simulation; float64 from a file that has no cycles
    end: NDArray[Any]  # a simulated wait is its one cycle, after the stall; a measured one covers the stall
    site: Ints | None = None  # index into Sources.sites, or -1
    flag_id: Ints | None = None  # the event id of a flag; -1 on other rows
    flows: Ints | None = None  # [n, 2]: the rows of each set and of the wait that it released
    # For each row, the row whose end it waited for (the one before it on its lane, if it never stalled),
    # or -1. A function, since it is worked out only when a view asks.
    find_causes: Callable[[], Ints] | None = None
    # A file's operands differ from row to row, so they are here and its kinds have none: see `detail`.
    details: Sequence[str] | None = None
    address: Ints | None = None  # in the program, or -1
    # Of a transfer from or to GM, the share of its bytes that go past L2 to HBM. Only device timing tells.
    l2_miss: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.kind)

    def detail(self, row: int) -> str:
        """A row's operands, or a foreign event's arguments, as text."""
        return self.kinds[self.kind[row]].detail if self.details is None else self.details[row]

    @cached_property
    def units(self) -> tuple[str, ...]:
        """The units that occur, in lane order."""
        present = dict.fromkeys(kind.unit for kind in self.kinds)
        return (
            *(unit for unit in UNITS if unit in present),
            *(unit for unit in present if unit not in UNITS),
        )

    @cached_property
    def unit(self) -> Ints:
        """Index into `units`."""
        index = {unit: at for at, unit in enumerate(self.units)}
        return self.by_kind(lambda kind: index[kind.unit], np.int32)

    @cached_property
    def role(self) -> Ints:
        return self.by_kind(lambda kind: kind.role, np.int8)

    @cached_property
    def cause(self) -> Ints | None:
        return self.find_causes() if self.find_causes else None

    def by_kind(self, value: Callable[[Kind], Any], dtype: type[np.generic]) -> NDArray[Any]:
        """A column of `value(kind)`, which is called once for each kind."""
        return np.array([value(kind) for kind in self.kinds], dtype).take(self.kind)

    def take(self, rows: Ints, offset: float = 0) -> "Events":
        """Only these rows, `offset` ticks earlier. Flows and causes that lead to other rows are dropped."""

        def new_rows(old: Ints) -> Ints:
            """-1 for a row that is left out, and for -1."""
            renumbered = np.full(len(self) + 1, -1)
            renumbered[rows] = np.arange(len(rows))
            return renumbered[old]

        def find_causes() -> Ints:
            assert self.cause is not None
            return new_rows(self.cause[rows])

        def kept(column: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if column is None else column[rows]

        flows = None if self.flows is None else new_rows(self.flows)
        shift = self.start.dtype.type(offset)
        return Events(
            self.kinds,
            self.kind[rows],
            self.core[rows],
            self.start[rows] - shift,
            self.end[rows] - shift,
            site=kept(self.site),
            flag_id=kept(self.flag_id),
            flows=None if flows is None else flows[(flows >= 0).all(axis=1)],
            find_causes=find_causes if self.find_causes else None,
            details=None if self.details is None else [self.details[row] for row in rows.tolist()],
            address=kept(self.address),
            l2_miss=kept(self.l2_miss),
        )
