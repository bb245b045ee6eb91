from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.analysis.throughput import counter, counter_units
from msot_jupyter.hardware.core import UNIT_OF_PATH
from msot_jupyter.trace import Events, Kind, Series, Trace
from tests.views.traces import pipeline


def test_the_cores_rates_add_up():
    times, values, unit = counter(pipeline(tiles=1, cores=2), "GM_TO_UB")
    assert (times.tolist(), unit) == ([200, 600], "GB/s")
    assert values.tolist() == pytest.approx([2 * 16384 / 0.4e-6 / 2**30, 0])


@given(
    st.lists(
        st.tuples(st.sampled_from(list(UNIT_OF_PATH)), st.integers(0, 20), st.integers(1, 9)), min_size=1
    )
)
def test_the_area_under_each_counter_is_its_bytes(transfers):
    paths, start, length = zip(*transfers, strict=True)
    kinds = [Kind(path, UNIT_OF_PATH[path], bytes=2**30, path=path) for path in paths]
    rows = np.arange(len(kinds))
    events = Events(kinds, rows, rows * 0, np.array(start), np.add(start, length))
    trace = Trace("moves", "device", 30, 1e-6, cores=[""], events=events)  # a tick is a second
    expected = {path: paths.count(path) for path in ("GM_TO_L1", "GM_TO_UB", "L1_TO_GM", "UB_TO_GM")}
    expected["GM_TO_TOTAL"] = sum(path[:2] == "GM" for path in paths)
    expected["TOTAL_TO_GM"] = sum(path[-2:] == "GM" for path in paths)
    series = {name: counter(trace, name) for name in counter_units(trace)}
    areas = {name: np.diff(times) @ values[:-1] for name, (times, values, _) in series.items()}
    assert areas == pytest.approx({name: count for name, count in expected.items() if count})


def test_a_files_own_counters_come_first():
    trace = replace(pipeline(), series={"GM_TO_L1": Series(np.array([0.0, 9]), np.array([2048.0, 0]))})
    assert counter_units(trace) == {"GM_TO_L1": "GB/s"}
    assert counter(trace, "GM_TO_L1").values.tolist() == [2, 0]
