import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.formats.json_rows import JsonArray, Numbers, Texts, quote


def written(count, pieces_of):
    file = io.BytesIO()
    with JsonArray(file) as array:
        array.add_rows(count, pieces_of)
    return json.loads(file.getvalue())


@given(st.lists(st.integers(-(2**63) + 1, 2**63 - 1) | st.integers(-20_000, 20_000)))
def test_integers_read_back(values):
    column = np.array(values, np.int64)
    assert written(len(values), lambda at: [Numbers(column[at])]) == values


@given(st.lists(st.floats(-1e15, 1e15) | st.floats(-2, 2)), st.integers(0, 9))
def test_decimals_read_back_to_their_last_place(values, places):
    column = np.array(values)
    found = written(len(values), lambda at: [Numbers(column[at], places)])
    assert found == pytest.approx(values, rel=1e-15, abs=0.50001 * 10**-places)


def test_rounding_carries_into_the_whole_part():
    column = np.array([9999.99996, 0.99996, 0.0])
    assert written(3, lambda at: [Numbers(column[at], 4)]) == [10000.0, 1.0, 0.0]


@given(st.lists(st.text(max_size=200), min_size=1), st.randoms())
def test_texts_of_any_length_stay_text(names, random):
    index = np.array([random.randrange(len(names)) for _ in range(50)])
    texts = Texts(quote(name)[1:-1] for name in names)
    found = written(50, lambda at: ['["', texts[index[at]], texts[index[at]], '",', Numbers(index[at]), "]"])
    assert found == [[names[at] * 2, at] for at in index]


def test_rows_span_chunks_and_mix_with_single_values():
    column, file = np.arange(20_000), io.BytesIO()
    texts = Texts(['""', quote("x" * 4000)])
    with JsonArray(file) as array:
        array.add({"first": 1})
        array.add_rows(len(column), lambda at: ["[", Numbers(column[at]), ",", texts[column[at] % 2], "]"])
        array.add(None)
    assert json.loads(file.getvalue()) == [{"first": 1}, *([n, "x" * 4000 * (n % 2)] for n in column), None]


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e19])
def test_a_number_that_cannot_be_written_is_refused(value):
    with pytest.raises(ValueError, match="cannot write the number"):
        written(2, lambda at: [Numbers(np.array([1, value]), 3)])
