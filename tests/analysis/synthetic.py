"""Small traces written out by hand, whose figures can be worked out on paper."""

import numpy as np

from msot_jupyter.hardware.chips import find_chip
from msot_jupyter.hardware.core import UNIT_OF_PATH
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Events, Kind, Role, Site, SourceFile, Sources, Trace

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


def with_source(**fields):
    """The serial add, with a line of code for each instruction."""
    lines = ["# <b>x</b>", "x.load(a)", "y.load(b)", "vadd(x, y, z)()", "c.load(z)"]
    sources = Sources([SourceFile("Cell 1", lines)], [Site(0, line) for line in (2, 3, 4, 5)])
    return serial_add(sites=[0, 1, 2, 3], sources=sources, **fields)


def whole_chip(scale=1):
    """24 cube and 48 vector cores that use every path, with figures of many digits. AIV3 is slow."""
    paths = [path for path in UNIT_OF_PATH if "UB" not in path]
    moves = [Kind(f"MOV-{path}", UNIT_OF_PATH[path], bytes=987_654_321 * scale, path=path) for path in paths]
    ports = ("L0A_TO_CUBE", "L0B_TO_CUBE", "CUBE_TO_L0C", "L0C_TO_CUBE")
    cube = [*moves, MMAD._replace(ops=10**11, traffic=tuple((port, 10**9) for port in ports))]
    others = [
        VADD._replace(name=name, ops=10**8) for name in ("VEXP", "VMUL", "VSUB", "VDIV", "VMAX", "VMIN")
    ]
    vector = [LOAD._replace(bytes=10**9), VADD, *others, STORE._replace(bytes=10**9)]
    slices = []
    for core in range(72):
        step = 20_000_000 if core == 27 else 12_345_678
        slices += [
            (core, kind, at * step, (at + 1) * step) for at, kind in enumerate(vector if core > 23 else cube)
        ]
    names = [*(f"AIC{at}" for at in range(24)), *(f"AIV{at}" for at in range(48))]
    causes = [-1 if start == 0 else row - 1 for row, (_, _, start, _) in enumerate(slices)]
    return run_of(slices, cores=names, causes=causes, l2_hit_rate=0.333)
