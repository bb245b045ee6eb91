"""The arrows between lanes: from each flag's set to its wait, and from data to what stalled for it."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.trace import Events, Ints, Role


class Direction(NamedTuple):
    source: str  # a unit
    target: str
    is_flag: bool
    arrows: int


class Flows(NamedTuple):
    directions: list[Direction]
    rows: Ints  # [n, 2]: the two ends of each arrow, one direction after another


def flows(events: Events) -> Flows:
    flags = np.zeros((0, 2), np.int64) if events.flows is None else events.flows
    rows = np.concatenate([flags, _stalls_for_data(events)])
    units = events.units
    shape = (2, len(units), len(units))
    is_data = np.arange(len(rows)) >= len(flags)
    if not len(rows):
        return Flows([], rows)
    number = np.ravel_multi_index((is_data, *events.unit[rows].T), shape)
    numbers, counts = np.unique(number, return_counts=True)
    directions = [
        Direction(units[source], units[target], not data, int(count))
        for data, source, target, count in zip(*np.unravel_index(numbers, shape), counts, strict=True)
    ]
    return Flows(directions, rows[np.argsort(number, kind="stable")])


def _stalls_for_data(events: Events) -> Ints:
    if (cause := events.cause) is None:
        return np.zeros((0, 2), np.int64)
    works = events.role == Role.WORK
    other_lane = (events.unit[cause] != events.unit) | (events.core[cause] != events.core)
    stalled = np.flatnonzero((cause >= 0) & other_lane & works & works[cause])
    return np.column_stack([cause[stalled], stalled])
