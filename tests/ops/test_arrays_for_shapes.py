import numpy as np
import pytest

from msot_jupyter import ModelError, ops


def test_data_in_place_of_a_shape_points_to_the_kernels():
    with pytest.raises(ModelError, match=r"takes a shape.*ops\.kernels"):
        ops.relu(np.ones(8, np.float16))
    assert ops.relu(np.array([8, 8])).cycles == ops.relu([8, 8]).cycles
