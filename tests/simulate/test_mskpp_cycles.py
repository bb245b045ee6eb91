import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fit_mskpp_costs import fit, read_samples
from msot_jupyter.hardware import mskpp_costs
from msot_jupyter.hardware.core import CUBE_MACS_PER_CYCLE, UNIT_OF_PATH
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.simulate.timing.mskpp import cycles as mskpp_cycles
from msot_jupyter.simulate.timing.mskpp.cycles import cycles

VECTOR_NAMES = sorted(
    {name for _, row in mskpp_costs.VECTOR for names in row.values() for name in names.split()}
)


def cost(name, work, dtype="FP16", out_dtype=None, **options):
    return int(cycles(name, dtype, out_dtype or dtype, np.array([work]), **options)[0])


def accuracy(samples):
    """The shares that are exact, and within 2% or one cycle."""
    found = [
        cost(s.name, s.work, s.dtype, s.out_dtype, repeat=s.repeat or 1, converts=s.converts, hit_ratio=1)
        for s in samples
    ]
    wanted = np.array([sample.cycles for sample in samples])
    off = np.abs(found - wanted)
    return np.mean(off == 0), np.mean(off <= np.maximum(1, 0.02 * wanted))


@pytest.fixture(scope="module")
def samples(shared):
    return read_samples(shared / "mskpp/cycles.csv")


def test_fitted_counts_are_met(samples):
    exact, near = accuracy(samples)
    assert exact > 0.96
    assert near > 0.98


def test_the_fit_gives_the_parameters_in_use(samples):
    for name, table in fit(samples).items():
        assert table == getattr(mskpp_costs, name)


def test_counts_held_out_of_the_fit_are_met(samples, monkeypatch):
    is_held_out = np.random.default_rng(0).random(len(samples)) < 0.2
    is_held_out &= [sample.name != "vtranspose" for sample in samples]  # its only sample
    for name, table in fit(samples[at] for at in np.flatnonzero(~is_held_out)).items():
        monkeypatch.setattr(mskpp_costs, name, table)
    for cached in ("_vector_curves", "vector_curve"):
        monkeypatch.setattr(mskpp_cycles, cached, getattr(mskpp_cycles, cached).__wrapped__)
    assert accuracy([samples[at] for at in np.flatnonzero(is_held_out)])[1] > 0.9


@pytest.mark.parametrize("name", [*UNIT_OF_PATH, "mmad", *VECTOR_NAMES])
def test_every_curve_rises_at_every_size(name):
    work = np.concatenate([np.arange(5000), np.geomspace(5000, 2**40, 5000).astype(np.int64)])
    for dtype in CUBE_MACS_PER_CYCLE if name == "mmad" else BITS:
        found = cycles(name, dtype, dtype, work, converts=dtype == "FP16" and name != "GM_TO_L1")
        assert found.dtype == np.int64
        assert found[0] == 1
        assert (np.diff(found) >= 0).all()


@given(
    st.sampled_from(list(UNIT_OF_PATH)),
    st.integers(0, 2**19) | st.integers(0, 2**40),
    st.integers(1, 5000),
    st.integers(1, 300) | st.integers(1, 10**30),
    st.booleans(),
    st.floats(0, 1),
)
def test_more_bytes_never_cost_less(path, work, more, repeat, converts, hit_ratio):
    options = {"repeat": repeat, "converts": converts and path != "GM_TO_L1", "hit_ratio": hit_ratio}
    assert 1 <= cost(path, work, **options) <= cost(path, work + more, **options)


def test_every_load_from_nd_to_nz_is_within_8_percent(samples):
    for sample in samples:
        if sample.name == "GM_TO_L1" and sample.converts:
            found = cost("GM_TO_L1", sample.work, converts=True, hit_ratio=1)
            assert found == pytest.approx(sample.cycles, rel=0.08)


def test_a_load_from_nd_to_nz_pays_for_each_piece():
    found = [cost("GM_TO_L1", kib << 10, converts=True, hit_ratio=1) for kib in (0, 32, 40, 56, 64)]
    assert found == [1, 806, 806 + 310, 806 + 2 * 310 + 280, 847]


def test_a_miss_slows_loads_into_l1_and_stores():
    slowed = {path for path in UNIT_OF_PATH if cost(path, 65536) != cost(path, 65536, hit_ratio=1)}
    assert slowed == {"GM_TO_L1", "UB_TO_GM", "L1_TO_GM", "L0C_TO_GM"}
    assert [cost("L1_TO_GM", 1 << 20, hit_ratio=ratio) for ratio in (0, 0.5, 1)] == [36864, 13406, 8192]


def test_mmad_runs_at_the_rate_of_its_dtype():
    found = {dtype: cost("mmad", 128**3, dtype, "FP32") for dtype in CUBE_MACS_PER_CYCLE}
    assert found == {"FP16": 512, "BF16": 512, "FP32": 2048, "INT8": 256, "UINT8": 256, "INT4": 131}


def test_an_unmeasured_dtype_costs_as_its_nearest_sibling():
    assert cost("vconv_deq", 8192, "FP16", "INT8") == cost("vconv_deq", 8192, "INT16", "INT8") == 65
    assert cost("vtranspose", 256, "BF16") == 22
    assert cost("vexp", 8192, "BF16") == cost("vexp", 8192, "FP16") != cost("vexp", 8192, "FP32")


def test_an_unknown_instruction_is_refused():
    with pytest.raises(ValueError, match="no cost for vnothing"):
        cost("vnothing", 1)
