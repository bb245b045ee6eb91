"""The sanitizer: its time on large models, sound and faulty, and how many mutants it catches.

python benchmarks/checking.py [--instructions N]
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msot_jupyter import Chip, Core, Tensor, each_core, each_tile, mmad, set_flag, vadd, vexp, wait_flag
from msot_jupyter.check import all_findings, quick_findings, tally


def gm(*size: int, dtype: str = "FP16") -> Tensor:
    return Tensor("GM", dtype, list(size), "ND")


def hand(source: str, target: str) -> None:
    set_flag(f"PIPE-{source}", f"PIPE-{target}", 0)
    wait_flag(f"PIPE-{source}", f"PIPE-{target}", 0)


def add(count: int, cores: int = 48, tile: int = 4096, overlap: int = 0) -> None:
    tiles = count // 4 // cores
    a, b, c = (gm(tiles * cores * tile - 7) for _ in range(3))
    for core in each_core(cores, "AIV"):
        x, y, z = (Tensor("UB", buffers=2) for _ in range(3))
        for i in each_tile(tiles):
            part = slice((i * cores + core) * tile, (i * cores + core + 1) * tile + overlap)
            x.load(a[part])
            y.load(b[part])
            c[part].load(vadd(x, y, z)()[0])


def new_tensors(count: int, halves: int = 2) -> None:
    """A new tensor for every tile, filled in two strided halves."""
    source, target = gm(count // 4, 64, 128), gm(count // 4, 64, 128)
    for i in each_tile(count // 4):
        x = Tensor("UB", "FP16", [64, 128], "ND")
        for half in range(halves):
            x[:, half * 64 : half * 64 + 64].load(source[i, :, half * 64 : half * 64 + 64])
        target[i].load(vexp(x, Tensor("UB"))()[0])


def padded(count: int) -> None:
    """Every tile is shorter than its tensor, which is computed on whole."""
    source, target = gm(count // 3, 30_000), gm(count // 3, 30_000)
    x, y = (Tensor("UB", "FP16", [32_768], "ND") for _ in range(2))
    for i in each_tile(count // 3):
        x.load(source[i])
        target[i].load(vexp(x, y)()[0][:30_000])


def with_flags(count: int) -> None:
    source, target, x = gm(count // 9, 4096), gm(count // 9, 4096), Tensor("UB")
    for i in each_tile(count // 9):
        x.load(source[i])
        hand("MTE2", "V")
        vexp(x, x)()
        hand("V", "MTE3")
        target[i].load(x)
        hand("MTE3", "MTE2")


def mix(count: int, flags_back: bool = True) -> None:
    """24 cube cores each feed two vector cores through two slots of a workspace."""
    steps = count // 24 // 18
    work, out = gm(24, 2, 64, 64, dtype="FP32"), gm(steps * 64, 24 * 64, dtype="FP32")
    a, b = gm(steps, 64, 64), gm(64, 64)
    for block in each_core(24, "AIC"):
        left, right, total = Tensor("L0A", buffers=2), Tensor("L0B", buffers=2), Tensor("L0C", buffers=2)
        for i in each_tile(steps):
            left.load(a[i])
            right.load(b)
            for sub in range(2):
                for _ in each_tile((i >= 2) * flags_back):
                    wait_flag("PIPE-MTE2", "PIPE-FIX", 1, from_core=block * 2 + sub)
            work[block, i % 2].load(mmad(left, right, total, True)()[0])
            for sub in range(2):
                set_flag("PIPE-FIX", "PIPE-MTE2", 0, to_core=block * 2 + sub)
        for sub in range(2):
            with Core("AIV", block * 2 + sub):
                x = Tensor("UB", buffers=2)
                for i in each_tile(steps):
                    wait_flag("PIPE-FIX", "PIPE-MTE2", 0, from_core=block)
                    x.load(work[block, i % 2, sub * 32 : sub * 32 + 32])
                    for _ in each_tile((i < steps - 2) * flags_back):
                        set_flag("PIPE-MTE2", "PIPE-FIX", 1, to_core=block)
                    row = i * 64 + sub * 32
                    out[row : row + 32, block * 64 : block * 64 + 64].load(vexp(x, x)()[0])


def exchange(count: int, cores: int = 48) -> None:
    """In each phase every core writes rows, all meet through one more core, and every core reads columns."""
    phases = count // cores // 6
    data = gm(phases, cores, cores * 16)
    for core in each_core(cores, "AIV"):
        x = Tensor("UB", "FP16", [cores * 16], "ND", is_inited=True)
        for phase in each_tile(phases):
            data[phase, core].load(x)
            set_flag("PIPE-MTE3", "PIPE-S", 0, to_core="AIC0")
            wait_flag("PIPE-S", "PIPE-MTE2", 0, from_core="AIC0")
            x.load(data[phase, :, core * 16 : core * 16 + 16])
        vexp(x, x)()
    with Core("AIC0"):
        for _ in each_tile(phases):
            for core in each_tile(cores):
                wait_flag("PIPE-MTE3", "PIPE-S", 0, from_core=core)
            for core in each_tile(cores):
                set_flag("PIPE-S", "PIPE-MTE2", 0, to_core=core)


MODELS: list[tuple[str, str, Callable[[int], None]]] = [
    ("add, 48 cores", "auto", add),
    ("add, 1 core", "auto", partial(add, cores=1)),
    ("new tensors, strided halves", "auto", new_tensors),
    ("padded tiles", "auto", padded),
    ("manual flags, 1 core", "manual", with_flags),
    ("mix, 72 cores", "auto", mix),
    ("all-to-all, 49 cores", "auto", exchange),
    ("faulty: overflow, 48 cores", "auto", partial(add, tile=32768)),
    ("faulty: no flags", "manual", add),
    ("faulty: tiles overlap", "auto", partial(add, overlap=16)),
    ("faulty: half unwritten", "auto", partial(new_tensors, halves=1)),
    ("faulty: mix, no flags back", "auto", partial(mix, flags_back=False)),
]


def time_checks(count: int) -> None:
    print(f"{'model':30}{'instructions':>13}{'quick ms':>10}{'all s':>8}  findings")
    for name, sync, model in MODELS:
        with Chip(timing="mskpp", sync=sync) as chip:
            model(count)
        run, times = chip.profile.run, [time.process_time()]
        for check in (quick_findings, all_findings):
            found = check(run)
            times.append(time.process_time())
        quick, whole = times[1] - times[0], times[2] - times[0]
        print(f"{name:30}{len(run.trace.events or ()):13,}{quick * 1000:10.1f}{whole:8.2f}  {tally(found)}")


def count_mutants() -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.findings.mutation import KERNELS, counts, judged

    totals = counts(one for listing in KERNELS.values() for one in judged(listing))
    totals["all"] = sum(totals.values(), Counter())
    columns = ("mutants", "faulty", "caught", "refused", "false_alarms")
    print(f"\n{'mutation':30}" + "".join(f"{column:>14}" for column in columns))
    for name, total in totals.items():
        print(f"{name:30}" + "".join(f"{total[column]:14,}" for column in columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instructions", type=int, default=1_000_000)
    time_checks(parser.parse_args().instructions)
    count_mutants()
