from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.analysis.density import coarsen, lane_density, unit_density
from msot_jupyter.analysis.lanes import lay_out
from msot_jupyter.simulate.run import Run
from msot_jupyter.trace import Range, Site, Sources, Trace
from tests.views.traces import LAUNCH, foreign, pipeline

SLICES = st.lists(
    st.tuples(
        st.sampled_from("ab"), st.sampled_from(["VECTOR", "gpu"]), st.integers(0, 30), st.integers(0, 9)
    ),
    max_size=40,
).map(lambda items: [(core, lane, "x", start, start + length) for core, lane, start, length in items])


def laid_out(trace):
    return lay_out(Run(trace))


def tracks_of(layout, lane):
    bounds = layout.tracks[lane.first_track : lane.stop_track + 1]
    return [list(zip(layout.start[a:b], layout.end[a:b], strict=True)) for a, b in pairwise(bounds)]


@given(SLICES)
def test_every_slice_lands_on_its_lane_in_as_few_tracks_as_can_be(slices):
    trace = foreign(*slices)
    layout = laid_out(trace)
    assert sorted(layout.row) == list(range(len(slices)))
    for lane in layout.lanes:
        tracks = tracks_of(layout, lane)
        own = [item[3:] for item in slices if item[:2] == (trace.cores[lane.core], lane.unit)]
        assert sorted(item for track in tracks for item in track) == sorted(own)
        assert all(first[1] <= second[0] for track in tracks for first, second in pairwise(track))
        deepest = max(sum(start <= at < end for start, end in own) for at, _ in own)
        assert len(tracks) <= deepest + any(start == end for start, end in own)


@given(SLICES, st.integers(0, 30), st.integers(1, 9))
def test_an_area_holds_what_it_overlaps(slices, start, length):
    layout, end = laid_out(foreign(*slices)), start + length
    expected = [
        row
        for row, (*_, a, b) in enumerate(slices)
        if (start <= a <= end if a == b else max(a, start) < min(b, end))
    ]
    assert layout.rows_in(start, end, range(len(layout.lanes))).tolist() == expected


def test_a_simulated_wait_is_drawn_over_its_stall():
    trace = pipeline(tiles=2, cores=1)
    layout = laid_out(trace)
    assert [lane.unit for lane in layout.lanes] == ["MTE2", "VECTOR", "MTE3", "USEMASK"]
    assert tracks_of(layout, layout.lanes[1]) == [[(LAUNCH, 602), (602, 800), (800, 1602), (1602, 1800)]]
    assert trace.events.start[2] == 601


def test_a_measured_wait_is_drawn_as_it_is():
    layout = laid_out(replace(pipeline(tiles=1, cores=1), timing="simulator"))
    assert tracks_of(layout, layout.lanes[1]) == [[(601, 602), (602, 800)]]


def test_an_outer_range_lies_above_an_inner_one():
    ranges = [Range("inner", "", 0, 0, 5), Range("outer", "", 0, 0, 9), Range("mark", "", 0, 9, 9)]
    layout = laid_out(Trace("ranges", "device", 9, 1, cores=[""], ranges=ranges))
    assert tracks_of(layout, layout.lanes[0]) == [[(0, 9), (9, 9)], [(0, 5)]]


def test_rounding_in_a_file_does_not_stack_slices():
    layout = laid_out(foreign(("a", "b", "x", 0, 1.0000001), ("a", "b", "x", 1, 2)))
    assert len(layout.tracks) == 2


def test_a_clock_that_started_long_ago_is_cut_off():
    trace = replace(foreign(("a", "b", "x", 1e9, 1e9 + 5)), duration=5)
    assert laid_out(trace).extent == (1e9, 1e9 + 5)


def test_a_line_owns_what_its_calls_issue():
    trace = pipeline(tiles=1, cores=1)
    sites = [Site(0, 1, caller=5), Site(0, 2), Site(0, 3), Site(0, 4), Site(0, 5, caller=5), Site(0, 9)]
    layout = laid_out(replace(trace, sources=Sources(trace.sources.files, sites)))
    assert layout.rows_from_line(0, 9).tolist() == [0, 4]


@pytest.mark.parametrize("tiles", [1, 3000])
def test_density_adds_up_to_the_work_without_waits(tiles):
    trace = pipeline(tiles)
    layout = laid_out(trace)
    density = lane_density(layout)
    busy = {unit: shares.mean() * trace.duration for unit, shares in unit_density(layout, density).items()}
    assert busy == pytest.approx({"MTE2": 400 * tiles, "VECTOR": 198 * tiles, "MTE3": 400 * tiles})
    assert coarsen(density, 100).size <= 100
    assert np.allclose(coarsen(density, 100).mean(axis=1), density.mean(axis=1))
