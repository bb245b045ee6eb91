import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

from msot_jupyter import Chip, Core, ModelError, Tensor, each_tile, scalar_work, vcadd, vexp
from msot_jupyter.ir.limits import OFFSET_MASK
from tests.models import gm, ready, timed


def elements(view):
    spec = view._spec
    steps = [np.arange(length) * stride for length, stride in zip(spec.shape, spec.strides, strict=True)]
    return sum(np.ix_(*steps), np.zeros(spec.shape, int)) + (view._address & OFFSET_MASK)


@given(st.data(), array_shapes(max_dims=3, max_side=6))
def test_slicing_follows_numpy(data, shape):
    array, view = np.arange(np.prod(shape)).reshape(shape), gm(*shape)
    for _ in range(2):
        key = data.draw(basic_indices(array.shape, allow_newaxis=True))
        for again in (view[key], view[key]):  # the second time it is remembered
            assert again.size == list(np.shape(array[key]))
            assert np.array_equal(elements(again), array[key])
        array, view = np.asarray(array[key]), view[key]


@given(st.integers(-9, 9), st.integers(-9, 9), st.sampled_from([1, 2, 3, -1, -2]))
def test_traced_bounds_clip_as_plain_ones_do(start, stop, step):
    with timed() as run:
        for i in each_tile(5):
            scalar_work(1 + gm(7)[start + i : stop - i : step].size[0])
    assert run.cycles == [1 + len(range(7)[start + i : stop - i : step]) for i in range(5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["SRAM"], "unknown memory 'SRAM'; use GM, UB"),
        (["VEC"], "later chip"),
        ([["UB"]], "unknown memory"),
        (["UB", "fp16"], "unknown dtype 'fp16'; use BOOL"),
        (["UB", "FP16", 128], "a size is a list"),
        (["UB", "FP16", []], "a size is a list"),
        (["UB", "FP16", [True]], "must be an int, not True"),
        (["UB", "FP16", [1.0]], "must be an int, not 1.0"),
        (["UB", "FP16", [-1]], "cannot be negative"),
        (["UB", "FP16", [1 << 70]], "past the limit"),
        (["UB", "FP16", [1], "RGB"], "unknown format"),
        (["UB", "FP16", [1], "ND", 1], "is_inited must be True or False"),
    ],
)
def test_a_bad_declaration_is_refused_even_after_a_good_one_that_equals_it(arguments, message):
    Tensor("UB", "FP16", [1]), Tensor("UB", "FP16", [1], "ND", True)
    with pytest.raises(ModelError, match=message):
        Tensor(*arguments)


@pytest.mark.parametrize("buffers", [0, True, 2.0])
def test_bad_buffers_are_refused(buffers):
    Tensor("UB", buffers=1), Tensor("UB", buffers=2)
    with pytest.raises(ModelError, match="buffers must be"):
        Tensor("UB", buffers=buffers)


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (8, IndexError),
        (-9, IndexError),
        ((0, 0, 0), IndexError),
        ("a", TypeError),
        (True, TypeError),
        ([0, 1], TypeError),
        (slice(0, 1.5), TypeError),
        (slice(0, 1, 0), ValueError),
    ],
)
def test_a_bad_index_is_refused(key, error):
    tensor = gm(8, 8)
    tensor[0, 1], tensor[1]
    with pytest.raises(error) as caught:
        tensor[key]
    assert isinstance(caught.value, ModelError)


@pytest.mark.parametrize(
    ("target", "source", "options", "message"),
    [
        (Tensor("L0C"), gm(), {}, "no path from GM to L0C; from GM a load goes to UB, L1, L0A or L0B"),
        (Tensor("UB", "FP32"), gm(), {}, "cannot turn FP16 into FP32"),
        (Tensor("UB", format="NZ"), gm(), {}, "cannot turn format ND into NZ here"),
        (Tensor("UB", size=[8]), gm(), {}, r"the destination \[8\] is smaller than the source \[4096\]"),
        (Tensor("UB"), Tensor("GM", "FP16"), {}, "the source of load has no size or format"),
        (Tensor("UB"), (gm(),), {}, r"take its \[0\]"),
        (Tensor("UB"), gm(), {"repeat": 0}, "repeat must be 1 or more"),
        (Tensor("UB"), gm(), {"repeat": True}, "repeat must be an int"),
        (Tensor("UB"), gm(), {"set_value": "a"}, "set_value must be an int"),
        (Tensor("UB"), gm(), {"expect_value": True}, "expect_value must be an int"),
        (Tensor("UB"), gm(), {"transpose": True}, "swaps the last two axes"),
    ],
)
def test_a_bad_load_is_refused_at_its_line(target, source, options, message):
    with pytest.raises(ModelError, match=message) as caught, Chip():
        target.load(source, **options)
    assert "target.load(source, **options)" in str(caught.value)


def test_a_destination_takes_what_it_lacks_from_each_load():
    with Chip():
        tile, larger = Tensor("L1", format="NZ"), Tensor("UB", size=[64, 64])
        tile.load(gm(16, 32))
        assert (tile.dtype, tile.size, tile.format) == ("FP16", [16, 32], "NZ")
        tile.load(gm(2, 48, 16), transpose=True)
        assert tile.size == [2, 16, 48]
        larger.load(gm(100))
        assert (larger.size, larger.format) == ([64, 64], "ND")


def test_attributes_can_be_assigned_as_in_mskpp():
    source = Tensor("GM")
    source.dtype, source.size, source.format = "FP32", [10], "ND"
    source.size.append(3)  # a copy
    with timed() as run:
        Tensor("UB").load(source)
    assert run.profile.events.bytes.tolist() == [40]
    with pytest.raises(ModelError, match="unknown dtype"):
        source.dtype = "FP8"


def test_numpys_numbers_are_accepted():
    with timed() as run:
        Tensor("L0A", size=[np.int64(8)]).load(
            gm()[np.int32(8) : np.where(True, 16, 0)], repeat=np.where(True, 2, 1)
        )
    assert run.profile.events.bytes.tolist() == [16]


def test_leaving_an_inner_core_selects_the_outer():
    with timed() as run:
        with Core("outer"):
            with Core("aiv", 3):
                scalar_work(1)
            scalar_work(1)
        scalar_work(1)
    assert run.profile.events.core.tolist() == ["aiv3", "outer", ""]


@pytest.mark.parametrize("name", ["", "a b", "a_b", "x" * 129, 3, "a\n"])
def test_a_bad_core_name_is_refused(name):
    with pytest.raises(ModelError, match="1 to 128 letters and digits"):
        Core(name)


def test_an_instruction_needs_a_chip():
    with pytest.raises(ModelError, match="no Chip is open"):
        gm().load(ready("UB"))


def test_numpys_habits_work_or_are_told_the_way():
    x = Tensor("GM", "FP16", [4, 8], "ND")
    assert (x[1:].shape, Tensor("UB").shape) == ((3, 8), None)
    with pytest.raises(ModelError, match=r"write y\[a:b\].load\(x\)"):
        x[0] = x[1]


@pytest.mark.parametrize("buffers", [None, 2])
def test_a_write_through_a_result_gives_the_tensor_its_shape(buffers):
    with timed():
        y = Tensor("UB", buffers=buffers)
        result = vexp(ready("UB"), y)()[0]
        vcadd(result, result, 64)()
    assert y.size == [64]
