"""Random chains on tiles of 256 sizes, as an msKPP script. The argument is about how many instructions."""

import sys
from random import Random

from mskpp import Chip, Core, Tensor, vabs, vadd, vadds, vexp, vmax, vmul, vmuls, vrelu, vsqrt, vsub

CORES = 8
UNARY, BINARY, SCALAR = (vabs, vexp, vrelu, vsqrt), (vadd, vmax, vmul, vsub), (vadds, vmuls)
chance = Random(7).random

with Chip("Ascend910B1") as chip:
    chip.disable_instr_log()
    chip.enable_trace()
    chip.enable_metrics()
    for core in range(CORES):
        with Core(f"AIV{core}"):
            for _ in range(int(sys.argv[1]) // 6 // CORES):
                size = 64 * (1 + int(chance() * 256))
                x = y = Tensor("UB")
                x.load(Tensor("GM", "FP16" if chance() < 0.5 else "FP32", [size], format="ND"))
                for _ in range(1 + int(chance() * 7)):
                    pick = int(chance() * 10)
                    if pick < 4:
                        x, y = UNARY[pick](x, Tensor("UB"))()[0], x
                    elif pick < 8:
                        x, y = BINARY[pick - 4](x, y, Tensor("UB"))()[0], x
                    else:
                        x, y = SCALAR[pick - 8](x, 2.0, Tensor("UB"))()[0], x
                Tensor("GM").load(x)
