"""Small models for the tests of the device timing."""

from msot_jupyter import Chip, Tensor, each_core, each_tile, vexp

MIB = 1 << 20


def gm(*shape, dtype="FP16"):
    return Tensor("GM", dtype, list(shape), "ND")


def timed(body, chip="910B1", **options):
    with Chip(chip, **options) as model:
        body()
    return model.profile


def stream(cores=48, tiles=16, tile=8192, buffers=2, work=1, stores=True, ragged=False, **options):
    """Each core loads tiles of its own, works on them and stores them."""

    def body():
        x, y = gm(cores * tiles * tile), gm(cores * tiles * tile)
        for core in each_core(cores, "AIV"):
            a, b = Tensor("UB", buffers=buffers), Tensor("UB", buffers=buffers)
            for i in each_tile(tiles):
                at = (core * tiles + i) * tile
                part = slice(at, at + tile - ragged * ((core * 7 + i) % 5) * (tile // 6))
                a.load(x[part])
                for step in range(work):
                    vexp(b if step else a, b)()
                if stores:
                    y[part].load(b if work else a)

    return timed(body, **options)


def passes(mib, count, **options):
    """All cores read a tensor of this size, several times over."""

    def body():
        tile = 1 << 15
        tiles = mib * MIB // 2 // tile // 32
        x = gm(32, tiles, tile)
        for core in each_core(32, "AIV"):
            local = Tensor("UB")
            for i in each_tile(count * tiles):
                local.load(x[core, i % tiles])

    return timed(body, **options)


def hit_rate(profile):
    return profile.run.trace.l2_hit_rate
