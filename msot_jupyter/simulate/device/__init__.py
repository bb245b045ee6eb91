"""Estimates what `msprof op` would measure on the named chip. docs/timing.md explains each step."""

import numpy as np

from msot_jupyter.hardware.device import Parameters, parameters_of
from msot_jupyter.simulate.device.run import DeviceRun
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.schedule import NEVER
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.timing import Times


def device_times(graph: Graph, settings: Settings) -> Times:
    chip = settings.chip
    parameters = parameters_of(chip)
    launch = _launch_cycles(graph, settings, parameters)
    notes = [] if chip.calibrated else [f"{chip.name} is uncalibrated: no kernel measured on it was fitted"]
    if not len(graph.program):
        return Times(np.empty(0, np.int64), np.empty(0, np.int64), launch, chip, None, notes)
    run = DeviceRun(graph, settings, parameters)
    start, end = run.times()
    start, end = (np.where(start == NEVER, NEVER, times + launch) for times in (start, end))
    item = run.streams.item
    duration, l2_miss = max(int(end.max()), launch), run.l2_miss.take(item)
    return Times(start.take(item), end.take(item), duration, chip, run.hit_rate, notes, l2_miss)


def _launch_cycles(graph: Graph, settings: Settings, parameters: Parameters) -> int:
    cores = len(graph.program.cores)
    ns = parameters.launch_ns + parameters.launch_ns_per_core * cores
    if settings.cache == "in_model":
        ns += parameters.in_model_ns_per_core * cores
    return round(ns * settings.chip.mhz / 1000)
