"""Flags that are unpaired, repeated or past the hardware's ids, and deadlock."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import (
    ERROR,
    WARNING,
    Fault,
    Finding,
    Wording,
    finding,
    instruction_of,
    line_of,
    merged,
)
from msot_jupyter.hardware.core import PIPE_OF_UNIT
from msot_jupyter.ir.columns import sorted_order
from msot_jupyter.simulate.deadlock import deadlock_cure, wait_cycle, waiting_for
from msot_jupyter.simulate.simulation import Simulation
from msot_jupyter.trace import Role

EVENT_IDS = 8  # between two pipes of a core

_DEADLOCK = Fault("synccheck", ERROR, "deadlock")
_UNPAIRED = Fault("synccheck", WARNING, "unpaired flag")
_REDUNDANT = Fault("synccheck", WARNING, "redundant flag")
_EVENT_ID = Fault("synccheck", ERROR, "event id too large")
_MOST_WAITS_TOLD = 6


def deadlock_findings(simulation: Simulation) -> Iterator[Finding]:
    graph, program, ran = simulation.graph, simulation.program, simulation.ran
    if ran is None:
        return
    stuck = graph.stuck
    cycle = wait_cycle(graph)
    waits = [
        f"at {line_of(program, row, cycle[0])}, {waiting_for(graph, row, stuck[row])}"
        for row in cycle[:_MOST_WAITS_TOLD]
    ]
    problem = f"deadlock: {'; '.join(waits)}" + "; and so on" * (len(cycle) > _MOST_WAITS_TOLD)
    example = tuple(dict.fromkeys([*cycle[:2], stuck[cycle[0]]]))[:2]
    # A timeline has only what ran, so the last that each blocked pipe ran counts too.
    last = np.full(graph.lane.max() + 1, -1)
    np.maximum.at(last, graph.lane.take(ran), ran)
    last = last[graph.lane[list(stuck)]]
    rows = np.concatenate([list(stuck), last[last >= 0]])
    yield finding(program, _DEADLOCK, Wording(problem, deadlock_cure(graph, cycle)), example, rows, 1)


def flag_findings(simulation: Simulation) -> Iterator[Finding]:
    graph, program, flags = simulation.graph, simulation.program, simulation.graph.flags
    if not len(flags.row):
        return

    def flag(row: int) -> str:
        at = flags.row.searchsorted(row)
        channel = flags.channels[flags.channel[at]]
        source, target = (
            f"{core}_" * (channel.from_core != channel.to_core) + PIPE_OF_UNIT[unit]
            for core, unit in (channel[:2], channel[2:])
        )
        return f"{instruction_of(program, row)} from {source} to {target} with id {flags.event_id[at]}"

    unpaired = flags.row[~flags.is_wait & (flags.partner < 0)]
    yield from merged(
        program,
        _UNPAIRED,
        lambda at: Wording(
            f"{flag(unpaired[at])} is never waited for, and could release a wait of the next kernel",
            "add its wait_flag, or leave it out",
        ),
        unpaired,
    )

    # Flags between cores are counters, with ids of their own.
    is_local = np.array([one.from_core == one.to_core for one in flags.channels]).take(flags.channel)
    key = np.full(len(program), -1)
    key[flags.row[is_local]] = ((flags.channel << 16 | flags.event_id) * 2 + flags.is_wait)[is_local]
    rows = np.flatnonzero(
        program.table(lambda one: one.role != Role.BARRIER, np.bool_).take(program.signature)
    )
    rows = rows[sorted_order(graph.lane.take(rows))]
    key = key.take(rows)
    repeats = np.flatnonzero((key[1:] == key[:-1]) & (key[1:] >= 0))
    first, second = rows[repeats], rows[repeats + 1]
    yield from merged(
        program,
        _REDUNDANT,
        lambda at: Wording(
            f"{flag(second[at])} repeats that of {line_of(program, first[at], second[at])}, "
            "with nothing between them on their pipe",
            "leave one out, or give each its own id",
        ),
        second,
        first,
    )

    if simulation.settings.sync == "manual":
        large = flags.row[is_local & (flags.event_id >= EVENT_IDS)]
        yield from merged(
            program,
            _EVENT_ID,
            lambda at: Wording(
                f"{flag(large[at])}: the hardware has ids 0 to {EVENT_IDS - 1} only",
                "reuse ids, as in `i % 2`",
            ),
            large,
        )
