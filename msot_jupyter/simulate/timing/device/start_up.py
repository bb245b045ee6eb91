"""The time before a kernel's first instruction, from what its cores go on to do."""

import numpy as np

from msot_jupyter.hardware.device import MIX_LAUNCH_NS, PREFETCHED_KINDS, Parameters
from msot_jupyter.ir.program import Program
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.trace import Role


def start_up_cycles(program: Program, settings: Settings, parameters: Parameters) -> int:
    cores = len(program.cores)
    ns = parameters.launch_ns + parameters.launch_ns_per_core * cores
    if _is_mix(program):
        ns += MIX_LAUNCH_NS + parameters.mix_ns_per_core * cores
    if settings.cache == "in_model":  # other kernels have run since, and evicted this one's code
        fetched = max(_longest_code(program) - PREFETCHED_KINDS, 0)
        ns += parameters.in_model_ns_per_core * cores + parameters.fetch_ns_per_kind * fetched
    return round(ns * settings.chip.mhz / 1000)


def _is_mix(program: Program) -> bool:
    """Whether both the cube and the vector unit work, which takes both kinds of core."""
    unit = program.table(lambda one: one.unit if one.role == Role.WORK else "", np.str_)
    return all((unit == name).take(program.signature).any() for name in ("CUBE", "VECTOR"))


def _longest_code(program: Program) -> int:
    """The most kinds of instruction on one core. Unlike lines or sizes, no way of looping changes it."""
    numbers: dict[str, int] = {}
    kind = program.table(
        lambda one: numbers.setdefault(one.name, len(numbers) + 1) if one.role == Role.WORK else 0
    )
    runs = np.zeros((len(program.cores), len(numbers) + 1), bool)
    runs[program.core, kind.take(program.signature)] = True
    return int(runs[:, 1:].sum(axis=1).max(initial=0))
