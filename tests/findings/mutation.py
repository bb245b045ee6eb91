"""Correct kernels, their mutants, and how the sanitizer fares on those beside the oracle."""

from collections import Counter
from dataclasses import replace

from tests.findings.listing import Declared, Listing, Region, kinds_found
from tests.findings.oracle import faults, pipe_of


def add(sync):
    """On two cores, with a short last tile. With flags, the halves of each tensor take turns."""
    manual = sync == "manual"
    tile = Declared("UB", (128,)) if manual else Declared("UB", (64,), buffers=2)
    tensors = dict.fromkeys("XYZ", Declared("GM", (480,))) | dict.fromkeys("xyz", tile)
    k = Listing(sync, tensors, ("X", "Y", "Z"))
    for core in range(2):
        k.core = f"AIV{core}"
        for i in range(4):
            start = (i * 2 + core) * 64
            size, half = min(64, 480 - start), i % 2 * manual
            x, y, z = (k.at(name, (half * 64, size)) for name in "xyz")
            if manual and i >= 2:
                k.wait("V", "MTE2", half)
            k.do("load", x, k.at("X", (start, size)))
            k.do("load", y, k.at("Y", (start, size)))
            if manual:
                k.hand("MTE2", "V", half)
            if manual and i >= 2:
                k.wait("MTE3", "V", half)
            k.do("vadd", z, x, y)
            if manual and i < 2:
                k.set("V", "MTE2", half)
            if manual:
                k.hand("V", "MTE3", half)
            k.do("load", k.at("Z", (start, size)), z)
            if manual and i < 2:
                k.set("MTE3", "V", half)
    return k


def matmul(sync):
    """Two output tiles, each summed over two steps of K, with A brought to L1 in two column halves."""
    tensors = {"A": Declared("GM", (32, 64)), "B": Declared("GM", (64, 64))}
    tensors |= {"C": Declared("GM", (32, 64), "FP32"), "c": Declared("L0C", (32, 32), "FP32")}
    tensors |= {"a1": Declared("L1", (32, 64)), "b1": Declared("L1", (32, 32))}
    tensors |= {"a": Declared("L0A", (32, 32)), "b": Declared("L0B", (32, 32))}
    k = Listing(sync, tensors, ("A", "B", "C"), core="AIC0")
    hand = k.hand if sync == "manual" else lambda *_: None
    for column in (0, 32):
        k.do("load", k.at("a1", (0, 32), (column, 32)), k.at("A", (0, 32), (column, 32)))
    for n in (0, 32):
        for depth in (0, 32):
            k.do("load", k.at("b1"), k.at("B", (depth, 32), (n, 32)))
            hand("MTE2", "MTE1")
            k.do("load", k.at("a"), k.at("a1", (0, 32), (depth, 32)))
            k.do("load", k.at("b"), k.at("b1"))
            hand("MTE1", "MTE2")
            hand("MTE1", "M")
            k.do("mmad", k.at("c"), k.at("a"), k.at("b"), option=depth == 0)
            hand("M", "MTE1")
        hand("M", "FIX")
        k.do("load", k.at("C", (0, 32), (n, 32)), k.at("c"))
        hand("FIX", "M")
    return k


def mix():
    """A cube core feeds two vector cores through two slots of a workspace. One consumer is issued first."""
    tensors = {"A": Declared("GM", (96, 16)), "B": Declared("GM", (16, 32))}
    tensors |= {"W": Declared("GM", (64, 32), "FP32"), "Y": Declared("GM", (96, 32), "FP32")}
    tensors |= {"a": Declared("L0A", (32, 16)), "b": Declared("L0B", (16, 32))}
    tensors |= {"c": Declared("L0C", (32, 32), "FP32"), "x": Declared("UB", (16, 32), "FP32", 2)}
    k = Listing("auto", tensors, ("A", "B", "W", "Y"))

    def consume(sub):
        k.core = f"AIV{sub}"
        for i in range(3):
            k.wait("FIX", "MTE2", 0, by="AIC0")
            k.do("load", k.at("x"), k.at("W", (i % 2 * 32 + sub * 16, 16)))
            if i < 1:
                k.set("MTE2", "FIX", 1, to="AIC0")
            k.do("vexp", k.at("x"), k.at("x"))
            k.do("load", k.at("Y", (i * 32 + sub * 16, 16)), k.at("x"))

    consume(0)
    k.core = "AIC0"
    k.do("load", k.at("b"), k.at("B"))
    for i in range(3):
        k.do("load", k.at("a"), k.at("A", (i * 32, 32)))
        k.do("mmad", k.at("c"), k.at("a"), k.at("b"), option=True)
        for sub in range(2 * (i >= 2)):
            k.wait("MTE2", "FIX", 1, by=f"AIV{sub}")
        k.do("load", k.at("W", (i % 2 * 32, 32)), k.at("c"))
        for sub in range(2):
            k.set("FIX", "MTE2", 0, to=f"AIV{sub}")
    consume(1)
    return k


def exchange():
    """Three cores update rows in place, meet through the first, then each reads columns of all the rows."""
    tensors = dict.fromkeys("XY", Declared("GM", (6, 96)))
    tensors |= {"rows": Declared("UB", (2, 96)), "columns": Declared("UB", (6, 32))}
    k = Listing("manual", tensors, ("X", "Y"))
    for core in range(3):
        k.core = f"AIV{core}"
        k.do("load", k.at("rows"), k.at("X", (core * 2, 2)))
        k.hand("MTE2", "V")
        k.do("vabs", k.at("rows"), k.at("rows"))
        k.do("pipe_barrier")
        k.do("load", k.at("X", (core * 2, 2)), k.at("rows"))
        if core:
            k.set("MTE3", "S", to="AIV0")
            k.wait("S", "MTE2", by="AIV0")
        else:
            k.hand("MTE3", "S")
            for other in ("AIV1", "AIV2"):
                k.wait("MTE3", "S", by=other)
            for other in ("AIV1", "AIV2"):
                k.set("S", "MTE2", to=other)
            k.hand("S", "MTE2")
        k.do("load", k.at("columns"), k.at("X", (0, 6), (core * 32, 32)))
        k.hand("MTE2", "MTE3")
        k.do("load", k.at("Y", (0, 6), (core * 32, 32)), k.at("columns"))
    return k


KERNELS = {
    "add, manual": add("manual"),
    "add, auto": add("auto"),
    "matmul, manual": matmul("manual"),
    "matmul, auto": matmul("auto"),
    "mix, auto": mix(),
    "exchange, manual": exchange(),
}


def mutants(listing):
    """Pairs of a mutation's name and the steps after it."""
    steps = listing.steps
    lanes = [(step.core, pipe_of(listing, step)) for step in steps]
    for at, step in enumerate(steps):
        rest = steps[:at] + steps[at + 1 :]
        if not step.regions:
            yield "delete a flag", rest
            # Only its place among the steps of its own pipe matters.
            lane = [other for other, own in enumerate(lanes) if own == lanes[at]]
            place = lane.index(at)
            for other in lane[max(place - 2, 0) : place] + lane[place + 1 : place + 3]:
                yield "move a flag", [*rest[:other], step, *rest[other:]]
        if step.name == "set_flag":
            wait = step._replace(core=step.option[2], name="wait_flag")
            partner = [other for other, one in enumerate(steps) if one == wait][steps[:at].count(step)]
            yield (
                "delete a pair of flags",
                [one for other, one in enumerate(steps) if other not in (at, partner)],
            )
        for name, regions in _changed_regions(listing, step):
            yield name, [*steps[:at], step._replace(regions=regions), *steps[at + 1 :]]


def _changed_regions(listing, step):
    regions = step.regions
    for slot, (tensor, ranges) in enumerate(regions):
        for axis, (span, length) in enumerate(zip(ranges, listing.tensors[tensor].shape, strict=True)):
            for by in (1, -1, 16, -16):
                if span.start + by >= 0 and span.stop + by <= length:
                    moved = _with(regions[slot], axis, range(span.start + by, span.stop + by))
                    yield "shift a region", (*regions[:slot], moved, *regions[slot + 1 :])
            if len(span) > 2:
                shrunk = [_with(region, axis, region.ranges[axis][:-1]) for region in regions]
                # An instruction's output takes the size of its input, so they shrink together.
                if slot == 0 and step.name != "mmad":
                    yield "shrink a region", tuple(shrunk)
                if slot == 0 or step.name == "load" or (step.name, slot) == ("vadd", 2):
                    yield "shrink a region", (*regions[:slot], shrunk[slot], *regions[slot + 1 :])


def _with(region, axis, span):
    return Region(region.tensor, (*region.ranges[:axis], span, *region.ranges[axis + 1 :]))


def as_issued(listing):
    """A load fills only the corner of a larger destination."""

    def filled(step):
        if step.name != "load":
            return step
        target, source = step.regions
        if any(len(a) < len(b) for a, b in zip(target.ranges, source.ranges, strict=True)):
            return step
        ranges = tuple(a[: len(b)] for a, b in zip(target.ranges, source.ranges, strict=True))
        return step._replace(regions=(target._replace(ranges=ranges), source))

    return replace(listing, steps=[filled(step) for step in listing.steps])


def judged(listing):
    """For each mutant: the mutation, the oracle's faults and the sanitizer's."""
    for name, steps in mutants(listing):
        mutant = replace(listing, steps=steps)
        yield name, faults(as_issued(mutant)), kinds_found(mutant)


def counts(judgements):
    """By mutation: how many mutants there are, are faulty, are caught, and are sound but have a finding."""
    totals = {}
    for name, expected, found in judgements:
        totals.setdefault(name, Counter()).update(
            mutants=1,
            faulty=bool(expected),
            caught=bool(expected and found),
            refused=bool(expected and "refused" in found),
            false_alarms=bool(found and not expected),
        )
    return totals
