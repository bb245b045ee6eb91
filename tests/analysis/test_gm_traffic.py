"""What reaches GM under device timing, where L2 keeps some of the data."""

import pytest

from msot_jupyter import Chip, Tensor, each_core, each_tile, mstx, ops, read
from msot_jupyter.analysis.memory import gm_share, l2_hit_rate, path_bytes, path_loads
from msot_jupyter.analysis.roofline import roofline_points
from msot_jupyter.hardware.chips import CHIPS
from msot_jupyter.views.details.memory import NO_SHARING

MIB = 1 << 20
BY_ROWS_AND_COLUMNS = ("add", "div", "gelu", "layer_norm", "relu", "rms_norm", "sigmoid", "softmax", "swiglu")
CALLS = [
    *((name, [4096, 4096]) for name in BY_ROWS_AND_COLUMNS),
    ("add", [8192, 8192], "FP32"),  # far more than L2 holds
    ("matmul", 2048, 2048, 1024),
    ("matmul", 16, 8192, 4096),
    ("matmul", 8192, 8192, 16),
    ("attention", 1, 24, 24, 512, 512, 128, False),
]
CACHES = ("cold", "warm", "in_model")


def assert_under_every_roof(profile):
    for whole_chip in (True, False):
        points = roofline_points(profile.run, whole_chip=whole_chip)
        assert points
        assert [point for point in points if point.ratio > 1] == []
    assert [load for load in path_loads(profile.run) if (load.peak_share or 0) > 1] == []
    assert gm_share(profile.run) <= 1


@pytest.mark.parametrize("chip", [chip.name for chip in CHIPS])
def test_no_point_lies_above_its_roof(chip):
    for name, *arguments in CALLS:
        for cache in CACHES:
            assert_under_every_roof(getattr(ops, name)(*arguments, chip=chip, cache=cache))


def copied(tiles, **settings):
    """Each of 32 cores copies `tiles` tiles of 64 KiB, and then reads the first of them again."""
    with Chip("Ascend910B1", **settings) as chip:
        source, target = (Tensor("GM", "FP16", [32, tiles, 32768], "ND") for _ in range(2))
        for core in each_core(32, "AIV"):
            x = Tensor("UB", buffers=2)
            with mstx.annotate("copy"):
                for i in each_tile(tiles):
                    x.load(source[core, i])
                    target[core, i].load(x)
            with mstx.annotate("again"):
                x.load(source[core, 0])
    return chip.profile


def test_writes_reach_gm_only_once_l2_fills():
    small, large = (path_bytes(copied(tiles).run) for tiles in (4, 512))
    assert (small["GM_TO_L2"], small["UB_TO_GM"], small["L2_TO_GM"]) == (8 * MIB, 8 * MIB, 0)
    assert 0.8 * large["UB_TO_GM"] < large["L2_TO_GM"] < large["UB_TO_GM"]


def test_a_range_and_a_core_have_their_own_traffic():
    profile = copied(4)
    rates = [l2_hit_rate(part.run) for part in (profile, profile.within("copy"), profile.within("again"))]
    assert rates == pytest.approx([0.2, 0, 1])
    assert path_bytes(profile.on_core("AIV3").run)["GM_TO_L2"] == 8 * MIB / 32


def test_a_saved_profile_keeps_its_traffic(tmp_path):
    profile = copied(128)
    profile.save(tmp_path / "saved")
    assert path_loads(read(tmp_path / "saved").run) == path_loads(profile.run)


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_only_mskpp_timing_exceeds_the_peak_and_says_why(timing):
    profile = ops.add([4096, 4096], timing=timing)
    for view in (profile.roofline(), profile.memory()):
        assert (NO_SHARING in view.text()) == (timing == "mskpp")


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_the_roofline_says_why_gm_has_no_point(cache):
    assert ("GM has no point" in ops.add([64, 4096], cache=cache).roofline().text()) == (cache == "warm")
