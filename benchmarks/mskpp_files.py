"""Times the writing of msKPP's four files, in microseconds an instruction, and gives its peak memory."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from msot_jupyter.formats.mskpp_output import write_metrics, write_trace
from msot_jupyter.trace import Events, Kind, Role, Trace

FLAG = "PIPE:MTE2,TRIGGERPIPE:V"


def tiled_trace(count: int, cores: int, sizes: int, flags: bool) -> Trace:
    """Tiles of `sizes` different sizes, each a load, an add and a store, on lanes that never stall."""

    def tile(size: int) -> list[Kind]:
        return [
            Kind("MOV-GM_TO_UB", "MTE2", bytes=2 * size, path="GM_TO_UB"),
            Kind("VADD", "VECTOR", ops=size),
            Kind("MOV-UB_TO_GM", "MTE3", bytes=2 * size, path="UB_TO_GM"),
            Kind("SET_FLAG", "MTE2", Role.SET, detail=FLAG),
            Kind("WAIT_FLAG", "VECTOR", Role.WAIT, detail=FLAG),
        ][: 5 if flags else 3]

    kinds = [kind for size in range(4096, 4096 + sizes) for kind in tile(size)]
    row = np.arange(count)
    kind, core = row % len(kinds), row * cores // count
    cost = np.array([(kind.bytes or 0) // 30 + (kind.ops or 0) // 64 + 1 for kind in kinds])[kind]
    lane = core * 3 + np.array([("MTE2", "VECTOR", "MTE3").index(kind.unit) for kind in kinds])[kind]
    end = np.empty(count, np.int64)
    for each in range(3 * cores):
        end[lane == each] = cost[lane == each].cumsum()
    ids = np.where(np.array([kind.role for kind in kinds])[kind], row % 8, -1)
    events = Events(kinds, kind, core, end - cost, end, flag_id=ids)
    return Trace("tiles", "mskpp", end.max(), 1850, cores=[f"AIV{at}" for at in range(cores)], events=events)


def write(trace: Trace) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        write_trace(trace, folder)
        write_metrics(trace, folder)
        return time.process_time() - started, Path(folder, "trace.json").stat().st_size


def main() -> None:
    print("instructions  cores   kinds  flags  µs each  bytes each  peak MB")
    for shape in [
        (100_000, 1, 1, False),
        (1_000_000, 1, 1, False),
        (1_000_000, 48, 1, False),
        (1_000_000, 48, 1, True),
        (1_000_000, 48, 33_333, False),
    ]:
        count, cores, _, flags = shape
        seconds, size = min(write(tiled_trace(*shape)) for _ in range(2))
        trace = tiled_trace(*shape)
        tracemalloc.start()
        write(trace)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        figures = f"{seconds / count * 1e6:8.2f} {size / count:11.0f} {peak:8.0f}"
        print(f"{count:12,} {cores:6} {len(trace.events.kinds):7,} {flags!s:>6} {figures}")


if __name__ == "__main__":
    main()
