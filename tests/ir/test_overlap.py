"""Regions and the search among them equal sets of bytes, whatever the strides."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter.ir.columns import first_of_run, run_starts
from msot_jupyter.ir.operand import Operand, Storage
from msot_jupyter.ir.overlap import clusters, latest_overlap, next_overlap
from msot_jupyter.ir.regions import Shapes

STRIDES = [0, 1, 2, 3, 4, 8, 8, 16, 16, 16, 40, 64, 300, -2, -16]


def random_regions(random, count, extent):
    """The Regions, and the bytes of each."""
    operands = []
    for _ in range(random.integers(1, 8)):
        rank = random.integers(0, 4)
        shape, strides = random.integers(1, 6, rank), random.choice(STRIDES, rank)
        dtype = random.choice(["INT8", "FP16", "FP32"])
        operands.append(Operand("UB", str(dtype), (*shape.tolist(),), (*strides.tolist(),), Storage(0)))
    shape, offset = random.integers(0, len(operands), count), 200 + random.integers(0, extent, count)
    held = [
        {
            int(start + np.dot(index, operand.strides) + byte)
            for index in np.ndindex(operand.shape)
            for byte in range(operand.itemsize)
        }
        for operand, start in zip(map(operands.__getitem__, shape), offset, strict=True)
    ]
    return Shapes([operand.runs for operand in operands]).regions(shape, offset), held


@settings(max_examples=120)
@given(st.integers(0, 2**32), st.sampled_from([4, 40, 400]))
def test_regions_overlap_exactly_when_they_share_a_byte(seed, extent):
    regions, held = random_regions(np.random.default_rng(seed), 24, extent)
    a, b = np.divmod(np.arange(24 * 24), 24)
    shared = [bool(held[i] & held[j]) for i, j in zip(a, b, strict=True)]
    assert regions.take(a).overlaps(regions.take(b)).tolist() == shared
    inside = np.flatnonzero(regions.take(a).contains(regions.take(b)))
    assert all(held[a[at]] >= held[b[at]] for at in inside)
    cluster = clusters(regions, np.zeros(24, np.int64))
    assert (cluster[a] == cluster[b])[shared].all()
    for at, own in enumerate(held):
        runs = regions.shapes.runs[regions.shape[at]]
        starts = runs.starts() - runs.first + regions.low[at]
        assert set(np.add.outer(starts, np.arange(runs.length)).flat) == own


@given(st.integers(0, 2**32), st.integers(1, 150), st.sampled_from([4, 100, 3000]))
def test_the_search_equals_looking_at_every_pair(seed, count, extent):
    random = np.random.default_rng(seed)
    regions, held = random_regions(random, count, extent)
    first = first_of_run(run_starts(np.sort(random.integers(0, 3, count))))
    asks, candidates = random.random((2, count)) < 0.6
    latest, following = {}, {}
    for at in np.flatnonzero(asks):
        hits = [k for k in np.flatnonzero(candidates & (first == first[at])) if held[k] & held[at]]
        for hit in hits:
            if hit < at:
                latest[at] = hit
            elif hit > at:
                following.setdefault(at, hit)
    assert dict(zip(*latest_overlap(regions, first, asks, candidates), strict=True)) == latest
    assert dict(zip(*next_overlap(regions, first, asks, candidates), strict=True)) == following
