"""Faults that only a front end can see, because they leave no row in the Program."""

from typing import NamedTuple


class Noticed(NamedTuple):
    """The sanitizer lists these with its own findings, and merges those of one kind on one line."""

    check: str  # memcheck, racecheck, initcheck or synccheck
    severity: str  # error or warning
    kind: str
    problem: str
    cure: str
    site: int  # index into Program.sources.sites
    cores: tuple[int, ...] = ()  # indices into Program.cores
    times: int = 1
    tensor: str = ""
    row: int = -1  # the instruction at fault or else one near it, for the timeline
