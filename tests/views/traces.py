"""Traces with times that are easy to work out by hand."""

import numpy as np

from msot_jupyter.trace import Events, Kind, Range, Role, Site, SourceFile, Sources, Trace

MARKUP = "<b>x</b></script><img src=x onerror=alert(1)>"
LAUNCH, TILE = 200, 1000
LINES = ["x.load(gm_x)", "set_flag(...)", "wait_flag(...)", f"vadd(x, y, z)  # {MARKUP}", "gm_z.load(z)"]


def pipeline(tiles=4, cores=2):
    """At 1000 MHz, each tile of each core loads for 400 cycles, signals, adds for 198 and stores for 400."""
    kinds = [
        Kind("MOV-GM_TO_UB", "MTE2", bytes=16384, path="GM_TO_UB", dtype="FP16", detail="gm_x -> x"),
        Kind("SET_FLAG", "MTE2", Role.SET),
        Kind("WAIT_FLAG", "VECTOR", Role.WAIT),
        Kind("VADD", "VECTOR", ops=8192, dtype="FP16", detail=MARKUP),
        Kind("MOV-UB_TO_GM", "MTE3", bytes=16384, path="UB_TO_GM", dtype="FP16"),
    ]
    row = np.arange(5 * tiles * cores)
    kind, tile, core = row % 5, row // 5 % tiles, row // (5 * tiles)
    begins = LAUNCH + tile * TILE + np.array([0, 400, 401, 402, 600])[kind]
    ends = LAUNCH + tile * TILE + np.array([400, 401, 402, 600, 1000])[kind]
    events = Events(
        kinds,
        kind,
        core,
        begins,
        ends,
        site=kind,
        flag_id=np.where((kind == 1) | (kind == 2), 3, -1),
        flows=np.column_stack([row[kind == 1], row[kind == 2]]),
        find_causes=lambda: np.where((kind == 0) & (tile == 0), -1, row - 1),
    )
    return Trace(
        "pipeline",
        "device",
        LAUNCH + tiles * TILE,
        1000,
        mhz=1000,
        cores=[f"AIV{number}" for number in range(cores)],
        events=events,
        sources=Sources([SourceFile("Cell 1", LINES)], [Site(0, line + 1) for line in range(5)]),
        ranges=[Range(MARKUP, "", 0, LAUNCH, LAUNCH + min(tiles, 2) * TILE), Range("inner", "", 0, 600, 800)],
    )


def foreign(*slices, **fields):
    """From (core, lane, name, start, end), in µs."""
    cores = list(dict.fromkeys(item[0] for item in slices))
    kinds = list(dict.fromkeys(Kind(name, lane) for _, lane, name, *_ in slices))
    events = Events(
        kinds,
        np.array([kinds.index(Kind(name, lane)) for _, lane, name, *_ in slices], int),
        np.array([cores.index(item[0]) for item in slices], int),
        np.array([item[3] for item in slices], float),
        np.array([item[4] for item in slices], float),
    )
    return Trace("file", "foreign", events.end.max(initial=0), 1, cores=cores, events=events, **fields)
