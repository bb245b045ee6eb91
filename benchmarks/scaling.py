"""Time an instruction, at one size and at ten times that, on models that could make a simulator quadratic."""

import time

from msot_jupyter import Chip, Tensor, each_core, each_tile, set_flag, vadd, vexp, wait_flag


def ragged_prefixes(n):
    """Thousands of distinct regions that all overlap, with feedback."""
    data, x = Tensor("GM", "FP16", [4096], "ND"), Tensor("UB", "FP16", [4096], "ND", buffers=2)
    for i in each_tile(n // 3):
        length = 1 + i * i % 2039
        x[:length].load(data[:length])
        Tensor("GM").load(vexp(x[:length], x[:length])()[0])


def shuffled_tiles_in_place(n):
    """GM is read and written in a scrambled order."""
    tiles = n // 3
    data, x = Tensor("GM", "FP16", [tiles, 64], "ND"), Tensor("UB", buffers=2)
    for i in each_tile(tiles):
        x.load(data[i * 7919 % tiles])
        data[i * 7919 % tiles].load(vexp(x, x)()[0])


def two_dimensional_tiles_twice(n):
    """A second sweep reads, by columns, the tiles that the first wrote by rows."""
    side = int((n // 4) ** 0.5)
    data, x = Tensor("GM", "FP16", [side * 8, side * 8], "ND"), Tensor("UB", buffers=2)
    for sweep in range(2):
        for i in each_tile(side * side):
            row, column = divmod(i, side)[:: 1 - 2 * sweep]
            tile = data[row * 8 : row * 8 + 8, column * 8 : column * 8 + 8]
            x.load(tile)
            tile.load(x)


def sliding_window(n):
    """Each load overlaps the stores on both sides of it."""
    data, x = Tensor("GM", "FP16", [n // 3 * 64 + 128], "ND"), Tensor("UB", buffers=2)
    for _ in range(2):
        for i in each_tile(n // 6):
            x.load(data[i * 64 : i * 64 + 192])
            data[i * 64 + 64 : i * 64 + 128].load(vadd(x[:64], x[128:], x[64:128])()[0])


def ring_of_72_cores(n):
    """Every core waits for its neighbour at every step, and none is like another."""
    data = Tensor("GM", "FP16", [8192], "ND")
    for core in each_core(72, "AIV"):
        x = Tensor("UB", buffers=2)
        for i in each_tile(n // 72 // 4):
            x.load(data[: 64 * (1 + (core + i) % 97)])
            vexp(x, x)()
            set_flag("PIPE-V", "PIPE-MTE2", 0, to_core=(core + 1) % 72)
            wait_flag("PIPE-V", "PIPE-MTE2", 0, from_core=(core - 1) % 72)


def values_across_cores(n):
    """Consumers are issued first, and expect values on two slots."""
    slots, ready = Tensor("GM", "FP16", [24, 2, 512], "ND"), Tensor("UB", "FP16", [512], "ND", is_inited=True)
    for core in each_core(24, "AIV"):
        for i in each_tile(n // 48):
            Tensor("UB").load(slots[core, i % 2], expect_value=1)
    for core in each_core(24, "AIC"):
        for i in each_tile(n // 48):
            slots[core, i % 2].load(ready, set_value=1)


MODELS = (
    ragged_prefixes,
    shuffled_tiles_in_place,
    two_dimensional_tiles_twice,
    sliding_window,
    ring_of_72_cores,
    values_across_cores,
)

if __name__ == "__main__":
    print("| Model | µs an instruction at 300,000 | at 3,000,000 |\n| --- | ---: | ---: |")
    for model in MODELS:
        costs = []
        for size in (300_000, 3_000_000):
            start = time.process_time()
            with Chip(timing="mskpp") as chip:
                model(size)
            costs.append((time.process_time() - start) / len(chip.profile.run.simulation.program) * 1e6)
        print(f"| {model.__name__.replace('_', ' ')} | {costs[0]:.2f} | {costs[1]:.2f} |", flush=True)
