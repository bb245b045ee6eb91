"""What the device timing and the ready models need of the scheduler and the language."""

import numpy as np
import pytest

from msot_jupyter import Chip, ModelError, Tensor
from msot_jupyter.simulate.schedule import Plan


def test_a_lag_counts_from_what_is_waited_for_and_hides_behind_the_lane():
    lane, cost = np.array([0, 0, 1, 1]), np.array([10, 10, 50, 5])
    plan = Plan(lane, lane, before=np.array([0, 1]), after=np.array([2, 3]))
    assert plan.starts(cost, lag=np.array([3, 3, 7, 7])).tolist() == [3, 13, 20, 70]


def test_fixp_rounds_a_sum_to_a_narrower_float():
    with Chip() as chip:
        total = Tensor("L0C", "FP32", [16, 16], "NZ", is_inited=True)
        Tensor("GM", "BF16", [16, 16], "ND").load(total)
        with pytest.raises(ModelError, match="cannot turn FP32 into INT16"):
            Tensor("GM", "INT16", [16, 16], "ND").load(total)
    assert chip.profile.events["bytes"].tolist() == [512]
