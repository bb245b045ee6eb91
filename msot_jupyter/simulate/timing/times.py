"""What a timing gives, and msKPP's."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.hardware.chips import ChipSpec, find_chip
from msot_jupyter.hardware.core import FILLS_LIKE
from msot_jupyter.ir.columns import Index
from msot_jupyter.ir.instructions import INSTRUCTIONS
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, X
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.timing.mskpp import cycles as mskpp_cycles


class Times(NamedTuple):
    start: Index  # cycles from launch; schedule.NEVER where a deadlock holds the row up
    end: Index
    duration: int
    chip: ChipSpec  # the one that was timed, whose clock and peaks apply
    l2_hit_rate: float | None = None
    notes: Sequence[str] = ()
    l2_miss: NDArray[np.float32] | None = None  # as in Events
    likely_us: tuple[float, float] | None = None  # as in Trace


def mskpp_costs(program: Program, hit_ratio: float) -> Index:
    """The cycles of each signature."""
    cycles = program.table(lambda signature: signature.work)  # right for flags, barriers and scalar work
    alike = defaultdict(list)
    for at, signature in enumerate(program.signatures):
        out, x = signature.operands[OUT], signature.operands[X]
        if signature.path:
            alike[signature.path, "", "", signature.options.repeat, signature.options.converts].append(at)
        elif out and signature.instruction == "fill":
            alike[FILLS_LIKE[out.memory], "", "", 1, False].append(at)
        elif out and signature.unit != "SCALAR":
            row = INSTRUCTIONS.get(signature.instruction)
            alike[
                (row and row.family) or signature.instruction, str((x or out).dtype), str(out.dtype), 1, False
            ].append(at)
    for (name, dtype, out_dtype, repeat, converts), ats in alike.items():
        cycles[ats] = mskpp_cycles.cycles(
            name, dtype, out_dtype, cycles[ats], repeat=repeat, converts=converts, hit_ratio=hit_ratio
        )
    return cycles


def mskpp_times(graph: Graph, settings: Settings) -> Times:
    """A 910B1 whatever the chip's name, with no sharing and no launch cost."""
    program = graph.program
    hit_ratio = float(settings.cache == "warm") if settings.hit_ratio is None else settings.hit_ratio
    cost = mskpp_costs(program, hit_ratio).take(program.signature)
    start = graph.starts(cost)
    end = np.add(start, cost, out=cost)
    chip = find_chip("Ascend910B1")
    notes = (
        [] if settings.chip.name == chip.name else [f"msKPP's timing is an {chip.name}'s, whatever the chip"]
    )
    if settings.cache_of:
        notes.append(
            "msKPP's timing has one hit ratio, so it ignores the states that `cache` gives single tensors"
        )
    return Times(start, end, int(end.max(initial=0)), chip, hit_ratio, notes)
