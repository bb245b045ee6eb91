"""Times a sweep of 1,000 tilings of a 4096-cubed matmul, on every core."""

import argparse
import os
import time
from collections import Counter

from msot_jupyter import ops, sweep

TILINGS = {
    "tile_m": [64, 96, 128, 192, 256],
    "tile_n": [64, 96, 128, 192, 256],
    "tile_k": [128, 192, 256, 384, 512],
    "step_k": [32, 64],
    "buffers": [1, 2],
    "block_dim": [20, 24],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timing", choices=["device", "mskpp"], default="device")
    timing = parser.parse_args().timing
    start = time.perf_counter()
    result = sweep(ops.matmul, m=4096, n=4096, k=4096, chip="Ascend910B1", timing=timing, **TILINGS)
    seconds = time.perf_counter() - start
    table = result.table
    print(f"{len(table):,} tilings with {timing} timing on {os.cpu_count()} cores: {seconds:.1f} s")
    print(result.trials.headline())
    for reason, count in Counter(reason.partition(":")[0] for reason in table["reason"]).most_common():
        print(f"{count:6,}  {reason or 'fit'}")


if __name__ == "__main__":
    main()
