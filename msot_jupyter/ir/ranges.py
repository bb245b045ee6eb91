"""Named ranges of instructions. A front end issues their ends as rows that do no work."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.ir.columns import Index, Mask
from msot_jupyter.ir.signature import Signature

START, END, MARK = "range_start", "range_end", "mark"


class Ranges(NamedTuple):
    """One item a range, in the order of their starts. Each holds the rows from `first` up to `stop`."""

    labels: list[tuple[str, str]]  # name and domain
    label: Index  # index into `labels`
    core: list[str]  # the core that was chosen at its start
    first: Index
    stop: Index


def boundary(kind: str, name: str = "", domain: str = "default") -> Signature:
    """A START, an END or a MARK. The rows of a start and of its end have the same id, above 0, in slot X."""
    return Signature(kind, kind, "USEMASK", (name, domain), work=0)


def pair_up(is_start: Mask, is_end: Mask, range_id: Index) -> Index:
    """For each boundary, the one that closes it: itself for a mark, and -1 for a range left open."""
    closer = np.where(is_start, -1, np.arange(len(range_id)))
    order = np.argsort(range_id, kind="stable")
    opener, following = order[:-1], order[1:]
    closes = is_start[opener] & is_end[following] & (range_id[opener] == range_id[following])
    closer[opener[closes]] = following[closes]
    return closer
