"""Measures timing="mskpp" against the real msKPP, on single instructions and on whole models.

    python benchmarks/mskpp_accuracy.py --mskpp FOLDER

FOLDER, or $MSKPP_DIR, holds the built `mskpp` package. No size of a single instruction is a fitted one.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from fit_mskpp_costs import Sample, read_samples

from msot_jupyter.hardware.core import FORMAT_CONVERSIONS
from msot_jupyter.hardware.mskpp_costs import MSKPP_MHZ
from msot_jupyter.simulate.timing.mskpp.cycles import cycles

DROP_IN = "import sys, msot_jupyter.mskpp; sys.modules['mskpp'] = msot_jupyter.mskpp\n"
MODEL = """from mskpp import *
def ready(memory, dtype, size, format="ND"):
    return Tensor(memory, dtype, size, format=format, is_inited=True)
def moved(source, memory, format=None, repeat=1):
    target = Tensor(memory, format=format)
    target.load(source, repeat=repeat)
    return target
with Chip("Ascend910B1") as chip:
    chip.enable_trace()
    chip.set_cache_hit_ratio({{"cache_hit_ratio": {hit_ratio}}})
    {body}
"""
# The arguments after the first input `x`, with `y` for a new output.
ARGUMENTS = {
    "y": "vabs vcmp vcopy vexp vgather vgatherb vln vnot vrec vrelu vrsqrt vshl vshr vsqrt",
    "y, 1": "vbrcb vcadd vcgadd vcgmax vcgmin vcmax vcmin vcpadd",
    "y, x.size": "vector_dup",
    "y, {out_dtype!r}": "vconv vconv_deq vconv_vdeq",
    "x, y, {out_dtype!r}": "vmulconv",
    "x, y, {mixes}": "vaxpy vmla",
    'ready("UB", "UINT64", x.size), y': "vmrgsort",
    "x, y, 1": "vreduce vreducev2",
}
# The sides of tiles, and the formats of a matrix in GM. ND is converted on its way to and from the cube.
RANDOM_MODELS = {
    "powers of two": ([32, 64, 128, 256], ["ND", "NZ"]),
    "multiples of 16, no conversion": (list(range(16, 257, 16)), ["NZ"]),
    "multiples of 16, ND to NZ": (list(range(16, 257, 16)), ["ND"]),
}
ARGUMENTS_OF = {name: arguments for arguments, names in ARGUMENTS.items() for name in names.split()}


def model(lines: list[str], hit_ratio: float) -> str:
    return MODEL.format(hit_ratio=hit_ratio, body="\n    ".join(lines))


def run(script: str, mskpp: Path | None) -> list[dict[str, Any]]:
    """The slices of a script's trace, from the real msKPP in that folder or else from ours."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(script if mskpp else DROP_IN + script)
        env = os.environ | ({"PYTHONPATH": str(mskpp)} if mskpp else {})
        done = subprocess.run(
            [sys.executable, "model.py"], cwd=folder, env=env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr[-2000:])
        records = json.loads(next(Path(folder).glob("MSKPP*/trace.json")).read_text())["traceEvents"]
    return [record for record in records if record["ph"] == "X"]


def log_uniform(random: Random, low: int, high: int) -> int:
    return round(math.exp(random.uniform(math.log(low), math.log(high))))


def single(random: Random, sample: Sample) -> tuple[str, Sample, str]:
    """The family, a random size and the code of an instruction like the sample."""
    name, dtype, out_dtype = sample[:3]
    if name == "mmad":
        m, k, n = (log_uniform(random, 16, 256) for _ in range(3))
        operands = f'ready("L0A", "FP16", [{m}, {k}]), ready("L0B", "FP16", [{k}, {n}])'
        return name, sample._replace(work=m * k * n), f'mmad({operands}, ready("L0C", "FP32", [{m}, {n}]))()'
    if "_TO_" in name:
        source, target = name.split("_TO_")
        formats = (
            next(row[1:] for row in FORMAT_CONVERSIONS if row[0] == name) if sample.converts else ("ND",) * 2
        )
        work = log_uniform(random, 32, 65536 if sample.repeat else 524288)
        repeat = log_uniform(random, 1, 255) if sample.repeat else 1
        data = f'ready({source!r}, "INT8", [{work}], {formats[0]!r})'
        code = f"moved({data}, {target!r}, {formats[1]!r}, {repeat})"
        family = "load into L0A, L0B" if sample.repeat else "other transfer"
        return (
            "converting transfer" if sample.converts else family,
            sample._replace(work=work, repeat=repeat),
            code,
        )
    work = log_uniform(random, 16, 98304)
    arguments = ARGUMENTS_OF.get(name, "x, y").format(out_dtype=out_dtype, mixes=dtype != out_dtype)
    code = f'x, y = ready("UB", {dtype!r}, [{work}]), Tensor("UB"); {name}(x, {arguments})()'
    return "vector", sample._replace(work=work), code


def single_instructions(samples: list[Sample], mskpp: Path, random: Random) -> None:
    fitted = {(sample.name, sample.work) for sample in samples}
    errors = defaultdict(list)
    for hit_ratio in (0.0, 0.6, 1.0):
        # vtranspose has one size, which is fitted.
        cases = [single(random, sample) for sample in samples * 2 if sample.name != "vtranspose"]
        cases = [case for case in cases if (case[1].name, case[1].work) not in fitted]
        real = defaultdict(list)
        for record in reversed(run(model([code for *_, code in cases], hit_ratio), mskpp)):
            real[record["name"].removeprefix("MOV-").replace("_", "")].append(record["args"]["Cycle"])
        for family, case, _ in cases:
            wanted = real[case.name.upper().replace("_", "")].pop()
            options = {"repeat": case.repeat or 1, "converts": case.converts, "hit_ratio": hit_ratio}
            found = cycles(*case[:3], np.array([case.work]), **options)[0]
            errors[family].append((abs(found - wanted), wanted))
    errors["all"] = [error for family in errors.values() for error in family]
    print("Single instructions     count   exact  within 2% or a cycle  worst beyond a cycle")
    for family, pairs in errors.items():
        off, wanted = np.array(pairs).T
        near, worst = np.mean(off <= np.maximum(1, 0.02 * wanted)), np.max((off > 1) * off / wanted)
        print(f"{family:22} {len(off):6} {np.mean(off == 0):7.1%} {near:21.1%} {worst:21.1%}")


def vector_core(random: Random, sides: list[int]) -> list[str]:
    dtype, size = random.choice(["FP16", "FP32"]), [random.choice(sides) // 2, random.choice(sides)]
    load = f'moved(ready("GM", {dtype!r}, {size}), "UB")'
    choices = [
        "vadd(x, y",
        "vmul(x, y",
        "vdiv(x, y",
        "vmax(x, y",
        "vexp(x",
        "vsqrt(x",
        "vrelu(x",
        "vmuls(x, 2",
    ]
    steps = [f'x = {step}, Tensor("UB"))()[0]' for step in random.choices(choices, k=random.randint(1, 8))]
    return [f"x, y = {load}, {load}", *steps, 'moved(x, "GM")'] * random.randint(1, 12)


def cube_core(random: Random, sides: list[int], layouts: list[str]) -> list[str]:
    m, k, n = random.choices(sides, k=3)
    layout, repeat = random.choice(layouts), random.choice([1, 2, 4, 8, 16])
    left, right = (
        f'moved(moved(ready("GM", "FP16", {size}, {layout!r}), "L1", "NZ"), {memory!r}, None, {repeat})'
        for size, memory in (([m, k], "L0A"), ([k, n], "L0B"))
    )
    steps = [f"c = mmad({left}, {right}, c, {at == 0})()[0]" for at in range(random.randint(1, 6))]
    tile = [f'c = Tensor("L0C", "FP32", [{m}, {n}], format="NZ")', *steps, f'moved(c, "GM", {layout!r})']
    return tile * random.randint(1, 4)


def random_model(random: Random, sides: list[int], layouts: list[str]) -> str:
    """One to three cores that reuse no buffer and meet none of msKPP's faults."""
    lines = []
    for core in range(random.randint(1, 3)):
        body = vector_core(random, sides) if random.random() < 0.5 else cube_core(random, sides, layouts)
        lines += [f'with Core("core{core}"):', *(f"    {line}" for line in body)]
    return model(lines, random.choice([0.0, 0.3, 0.6, 1.0]))


def durations(script: str, mskpp: Path) -> list[int]:
    """Ours and msKPP's, in cycles."""
    traces = run(script, None), run(script, mskpp)
    return [round(max(record["ts"] + record["dur"] for record in trace) * MSKPP_MHZ) for trace in traces]


def whole_models(folder: Path, mskpp: Path, random: Random, count: int) -> None:
    print("\nReference model   cycles    msKPP   error")
    for path in sorted(folder.glob("*.py")):
        found, wanted = durations(path.read_text(), mskpp)
        print(f"{path.stem:15} {found:8} {wanted:8} {found / wanted - 1:7.2%}")
    print("\nRandom models, by tile sides    count  median   worst  within 8%")
    for label, (sides, layouts) in RANDOM_MODELS.items():
        scripts = (random_model(random, sides, layouts) for _ in range(count))
        found, wanted = np.array([durations(script, mskpp) for script in scripts]).T
        errors = np.abs(found / wanted - 1)
        near = np.mean(errors <= 0.08)
        print(f"{label:30} {count:6} {np.median(errors):7.2%} {errors.max():7.2%} {near:10.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    folder = os.environ.get("MSKPP_DIR")
    parser.add_argument("--mskpp", type=Path, default=folder, required=not folder, metavar="FOLDER")
    data = Path(__file__).resolve().parents[2] / "shared/mskpp"
    parser.add_argument("--data", type=Path, default=data, help="the folder of cycles.csv and models/")
    parser.add_argument("--models", type=int, default=50, help="how many random models of each sort")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    single_instructions(read_samples(args.data / "cycles.csv"), args.mskpp.resolve(), Random(args.seed))
    whole_models(args.data / "models", args.mskpp.resolve(), Random(args.seed), args.models)


if __name__ == "__main__":
    main()
