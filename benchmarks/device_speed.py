"""How long a prediction takes, in CPU time, and what the device timing adds to msKPP's.

    python benchmarks/device_speed.py [--tilesim PYTHON]

PYTHON is that of an environment with msopmodeling 1.0.9. The two tools then take turns, row by row.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from device_rows import Row, library_rows

from msot_jupyter import ops

LARGE = {
    "add, 1M instructions": partial(ops.add, [8192, 8192], tile=256),
    "add on one core": partial(ops.add, [8192, 8192], block_dim=1, tile=1024),
    "matmul, 8192 cubed": partial(ops.matmul, 8192, 8192, 8192),
    "causal attention": partial(ops.attention, 4, 32, 8, 1024, 1024, 128, True),
}


def seconds(predict: Callable[[], object]) -> float:
    start = time.process_time()
    predict()
    return time.process_time() - start


def beside_tilesim(python: str, rows: list[Row]) -> None:
    command = [str(Path(python).absolute()), str(Path(__file__).resolve().with_name("tilesim_speed.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    times = []
    with tempfile.TemporaryDirectory() as logs, subprocess.Popen(command, cwd=logs, **pipes) as tilesim:
        for row in rows:
            print(json.dumps(row.fields), file=tilesim.stdin, flush=True)
            times.append((float(tilesim.stdout.readline()), seconds(row.model)))
    theirs, ours = np.array([pair for pair in times if not np.isnan(pair[0])]).T * 1e3
    print(f"On the {len(ours)} rows that TileSim answers:")
    for name, ms in (("TileSim", theirs), ("ours", ours)):
        print(f"  {name:8} median {np.median(ms):5.1f} ms, mean {ms.mean():6.1f}, longest {ms.max():6.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tilesim", metavar="PYTHON")
    args = parser.parse_args()
    rows = library_rows()
    rows[0].model()
    ms = np.array([seconds(row.model) for row in rows]) * 1e3
    print(
        f"{len(rows)} rows: median {np.median(ms):.1f} ms, longest {ms.max():.0f} ms ({rows[ms.argmax()].op})"
    )
    if args.tilesim:
        beside_tilesim(args.tilesim, [row for row in rows if row.fields["tilesim_us"]])
    for name, model in LARGE.items():
        device, mskpp = (
            min(seconds(partial(model, timing=timing)) for _ in range(2)) for timing in ("device", "mskpp")
        )
        print(f"{name:22} device {device * 1e3:5.0f} ms, mskpp {mskpp * 1e3:5.0f} ms: {device / mskpp:.1f}x")


if __name__ == "__main__":
    main()
