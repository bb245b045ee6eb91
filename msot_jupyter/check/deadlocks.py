"""A deadlock as a finding."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.finding import ERROR, Fault, Finding, Wording, finding
from msot_jupyter.ir.spelling import line_of
from msot_jupyter.simulate.deadlock import deadlock_cure, wait_cycle, waiting_for
from msot_jupyter.simulate.simulation import Simulation

_DEADLOCK = Fault("synccheck", ERROR, "deadlock")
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
