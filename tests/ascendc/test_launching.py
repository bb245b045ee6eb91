from pathlib import Path

import numpy as np

from msot_jupyter import ascendc

ADD = Path(__file__).with_name("add.asc")


def test_an_add_fills_its_output_and_has_no_findings() -> None:
    x, y = np.random.default_rng(0).random((2, 8192), np.float32)
    z = np.zeros_like(x)
    profile = ascendc.load(ADD).add_custom[4](x, y, z, x.size)
    assert (z == x + y).all()
    assert profile.check().empty
