"""z = x + y, as an msKPP script. The argument is about how many instructions it issues."""

import sys

from mskpp import Chip, Core, Tensor, vadd

TILE, CORES = 512, 8
TILES = int(sys.argv[1]) // 4 // CORES

with Chip("Ascend910B1") as chip:
    chip.disable_instr_log()
    chip.enable_trace()
    chip.enable_metrics()
    gm_x, gm_y, gm_z = (Tensor("GM", "FP16", [TILE * TILES * CORES], format="ND") for _ in range(3))
    for core in range(CORES):
        with Core(f"AIV{core}"):
            for i in range(TILES):
                at = (i * CORES + core) * TILE
                x, y, z = Tensor("UB"), Tensor("UB"), Tensor("UB")
                x.load(gm_x[at : at + TILE])
                y.load(gm_y[at : at + TILE])
                gm_z[at : at + TILE].load(vadd(x, y, z)()[0])
