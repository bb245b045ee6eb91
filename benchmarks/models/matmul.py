"""A matmul accumulated over K, as an msKPP script. The argument is about how many instructions it issues."""

import sys

from mskpp import Chip, Core, Tensor, mmad

TILE, CORES, STEPS = 64, 8, 12
ROWS = max(int(sys.argv[1]) // (5 * STEPS + 1) // CORES, 1)

with Chip("Ascend910B1") as chip:
    chip.disable_instr_log()
    chip.enable_trace()
    chip.enable_metrics()
    a = Tensor("GM", "FP16", [ROWS * TILE, STEPS * TILE], format="ND")
    b = Tensor("GM", "FP16", [STEPS * TILE, CORES * TILE], format="ND")
    c = Tensor("GM", "FP32", [ROWS * TILE, CORES * TILE], format="ND")
    for core in range(CORES):
        with Core(f"AIC{core}"):
            n = core * TILE
            for m in range(0, ROWS * TILE, TILE):
                total = Tensor("L0C", "FP32", [TILE, TILE], format="NZ")
                for k in range(0, STEPS * TILE, TILE):
                    l1_a, l1_b = Tensor("L1", format="NZ"), Tensor("L1", format="NZ")
                    l1_a.load(a[m : m + TILE, k : k + TILE])
                    l1_b.load(b[k : k + TILE, n : n + TILE])
                    left, right = Tensor("L0A"), Tensor("L0B")
                    left.load(l1_a, repeat=4)
                    right.load(l1_b, repeat=4)
                    total = mmad(left, right, total, k == 0)()[0]
                c[m : m + TILE, n : n + TILE].load(total)
