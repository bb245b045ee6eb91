"""Small traces written out by hand, whose figures can be worked out on paper."""

import numpy as np

from msot_jupyter.analysis.run import Run
from msot_jupyter.hardware.chips import find_chip
from msot_jupyter.trace import Events, Kind, Role, Trace

LOAD = Kind("MOV-GM_TO_UB", "MTE2", bytes=1024, path="GM_TO_UB", dtype="FP16")
STORE = Kind("MOV-UB_TO_GM", "MTE3", bytes=1024, path="UB_TO_GM", dtype="FP16")
VADD = Kind("VADD", "VECTOR", ops=512, dtype="FP16", traffic=(("UB_TO_VECTOR", 2048), ("VECTOR_TO_UB", 1024)))
MMAD = Kind("MMAD", "CUBE", ops=4096, dtype="FP16")
WAIT = Kind("WAIT_FLAG", "VECTOR", Role.WAIT)
SET = Kind("SET_FLAG", "MTE2", Role.SET)


def run_of(slices, *, causes=None, sites=None, flows=None, **fields):
    """`slices` are (core, kind, start, end), in cycles of a 1000 MHz clock."""
    kinds = list(dict.fromkeys(kind for _, kind, _, _ in slices))
    rows = [(kinds.index(kind), core, start, end) for core, kind, start, end in slices]
    kind, core, start, end = np.array(rows, np.int64).reshape(-1, 4).T
    events = Events(
        kinds,
        kind,
        core,
        start,
        end,
        site=None if sites is None else np.array(sites),
        flows=None if flows is None else np.array(flows),
        find_causes=None if causes is None else lambda: np.array(causes),
    )
    defaults = {
        "name": "demo",
        "timing": "device",
        "duration": int(end.max(initial=0)),
        "ticks_per_us": 1000,
        "mhz": 1000,
        "chip": find_chip("910B1"),
        "cores": [f"AIV{at}" for at in range(core.max(initial=0) + 1)],
        "events": events,
    }
    return Run(Trace(**defaults | fields))


def serial_add(**fields):
    """Two loads, an add and a store, with nothing overlapped."""
    slices = [(0, LOAD, 0, 100), (0, LOAD, 100, 200), (0, VADD, 200, 250), (0, STORE, 250, 400)]
    return run_of(slices, causes=[-1, 0, 1, 2], **fields)
