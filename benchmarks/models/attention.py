"""Attention on cube and vector cores, as an msKPP script. The argument is about how many instructions."""

import sys

from mskpp import Chip, Core, Tensor, mmad, set_flag, vconv, vexp, vmuls, vsub, wait_flag

SIDE, PAIRS = 64, 4
STEPS = max(int(sys.argv[1]) // 22 // PAIRS, 1)


def multiply(gm_left, gm_right):
    l1_left, l1_right, left, right = Tensor("L1"), Tensor("L1"), Tensor("L0A"), Tensor("L0B")
    l1_left.load(gm_left)
    l1_right.load(gm_right)
    left.load(l1_left)
    right.load(l1_right)
    result = Tensor("GM")
    result.load(mmad(left, right, Tensor("L0C", "FP32", [SIDE, SIDE], format="NZ"), True)()[0])
    return result


def softmax(gm_scores, peak):
    scores = Tensor("UB")
    scores.load(gm_scores)
    scaled = vmuls(scores, 0.125, Tensor("UB"))()[0]
    powers = vexp(vsub(scaled, peak, Tensor("UB"))()[0], Tensor("UB"))()[0]
    result = Tensor("GM")
    result.load(vconv(powers, Tensor("UB"), "FP16")()[0])
    return result


with Chip("Ascend910B1") as chip:
    chip.disable_instr_log()
    chip.enable_trace()
    chip.enable_metrics()
    q, k, v = (Tensor("GM", "FP16", [SIDE, SIDE], format="NZ") for _ in range(3))
    peak = Tensor("UB", "FP32", [SIDE, 1], format="NZ", is_inited=True)
    for pair in range(PAIRS):
        cube, vector = f"aic{pair}", f"aiv{pair}"
        for step in range(STEPS):
            event = step % 65536
            with Core(cube):
                scores = multiply(q, k)
                set_flag(f"{cube}_PIPE-FIX", f"{vector}_PIPE-MTE2", event)
            with Core(vector):
                wait_flag(f"{cube}_PIPE-FIX", f"{vector}_PIPE-MTE2", event)
                weights = softmax(scores, peak)
                set_flag(f"{vector}_PIPE-MTE3", f"{cube}_PIPE-MTE2", event)
            with Core(cube):
                wait_flag(f"{vector}_PIPE-MTE3", f"{cube}_PIPE-MTE2", event)
                multiply(weights, v)
