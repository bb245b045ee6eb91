"""Named ranges of instructions. Their ends are recorded as rows that do no work."""

from sys import _getframe
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.errors.places import user_frame
from msot_jupyter.ir.signature import Operation, Signature
from msot_jupyter.model.issue import issue, operations
from msot_jupyter.model.operand import ABSENT, literal
from msot_jupyter.model.recorder import Recorder
from msot_jupyter.model.synchronisation import without_tensors
from msot_jupyter.model.tracing.traced import Int

START, END, MARK = "range_start", "range_end", "mark"


class Ranges(NamedTuple):
    """One item a range, in the order of their starts. Each holds the rows from `first` up to `stop`."""

    labels: list[tuple[str, str]]  # name and domain
    label: NDArray[np.int64]  # index into `labels`
    core: list[str]  # the core that was chosen at its start
    first: NDArray[np.int64]
    stop: NDArray[np.int64]


@operations
def _boundary(kind: str, name: str, domain: str) -> Operation:
    return without_tensors(Signature(kind, kind, "USEMASK", (name, domain), work=0))


def _record(kind: str, name: str, domain: str, range_id: Int) -> None:
    issue(_boundary(kind, name, domain), ABSENT, literal(range_id), ABSENT, ABSENT, user_frame(_getframe(1)))


def start_range(recorder: Recorder, name: str, domain: str) -> int:
    def new_id() -> int:
        recorder.range_count += 1
        return recorder.range_count

    body = recorder.body
    range_id: int = (
        body.level.remember(("range", id(body.level), body.next_name()), new_id) if body else new_id()
    )
    _record(START, name, domain, range_id)
    return range_id


def end_range(range_id: Int) -> None:
    _record(END, "", "", range_id)


def mark(name: str, domain: str) -> None:
    _record(MARK, name, domain, 0)


def pair_up(
    is_start: NDArray[np.bool_], is_end: NDArray[np.bool_], range_id: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each boundary, the one that closes it: itself for a mark, and -1 for a range left open."""
    closer = np.where(is_start, -1, np.arange(len(range_id)))
    order = np.argsort(range_id, kind="stable")
    opener, following = order[:-1], order[1:]
    closes = is_start[opener] & is_end[following] & (range_id[opener] == range_id[following])
    closer[opener[closes]] = following[closes]
    return closer
