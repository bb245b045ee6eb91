import logging
from dataclasses import dataclass

import numpy as np
import pytest

from msot_jupyter import Tensor, tiling
from msot_jupyter.tiling import NotCapableError, TensorDesc, TilingBaseClass, TilingContext, do_tiling

PHASES = [
    "get_shape_attrs_info",
    "get_platform_info",
    "is_capable",
    "do_op_tiling",
    "do_lib_api_tiling",
    "get_workspace_size",
    "post_tiling",
    "get_tiling_key",
    "dump_tiling_info",
]


def recording(calls, capable=True, failing=None):
    def phase(name):
        def method(self):
            calls.append(name)
            if name == failing:
                raise ValueError(name)
            return {"is_capable": capable, "get_tiling_key": 7}.get(name)

        return method

    return type("Recording", (TilingBaseClass,), {name: phase(name) for name in PHASES})


class ByRows(TilingBaseClass):
    def is_capable(self):
        return len(self.context.inputs[0].shape) == 2

    def do_op_tiling(self):
        self.tiling_data = tiling.split_into_equal_by_parts(
            self.context.inputs[0].shape[0], self.aicore_params.num_blocks
        )
        self.block_dim, self.tiling_key, self.workspace_size = self.tiling_data.split_count, 2, 512


def test_phases_run_in_opbases_order():
    calls = []
    assert recording(calls)(TilingContext()).do_tiling().tiling_key == 7
    assert calls == PHASES


def test_an_incapable_strategy_gives_way_and_a_capable_one_ends_the_search():
    first, last = [], []
    context = TilingContext([np.zeros((100, 8), np.float16)], chip="Ascend910B3")
    assert do_tiling(context, [recording(first, capable=False), ByRows, recording(last)]) is context
    assert (first, last) == (PHASES[:3], [])
    assert (context.block_dim, context.tiling_key, context.workspace_size) == (34, 2, 512)
    assert context.tiling_data == (34, 3, 1)


@pytest.mark.parametrize("phase", PHASES)
def test_a_failure_ends_the_search(phase):
    calls = []
    with pytest.raises(ValueError, match=phase):
        do_tiling(TilingContext(), [recording(calls, failing=phase), recording(calls)])
    assert calls == PHASES[: PHASES.index(phase) + 1]


def test_no_capable_strategy_names_them_and_the_tensors():
    with pytest.raises(NotCapableError, match=r"fits Sum: ByRows is not capable.*\(shape:\[4\]\)"):
        do_tiling(TilingContext([TensorDesc("FP16", (4,))], op_type="Sum"), [ByRows])


def test_reset_swaps_only_the_context(caplog):
    strategy = ByRows(TilingContext([TensorDesc("FP16", (4, 4))]))
    with caplog.at_level(logging.DEBUG, "msot_jupyter.tiling"):
        strategy.do_tiling()
    assert caplog.messages == ["nil:nil: tiling key 2, 12 bytes: [4, 1, 1]"]
    other = TilingContext([TensorDesc("FP16", (9, 4))])
    strategy.reset(other)
    assert strategy.block_dim == 4
    assert strategy.do_tiling() is other
    assert other.block_dim == 9


def test_debug_strings():
    context = TilingContext([Tensor("GM", "FP16", [2, 3], "NZ"), None], [[np.float32(1)]], op_type="Add")
    assert context.get_op_info() == "Add:nil"
    assert context.get_tiling_context_debug_str() == (
        "input0: (dtype: DT_FLOAT16),(shape:[2, 3]),(ori_shape:[2, 3]),(format: NZ),(ori_format: NZ) "
        "input1: nil "
        "output0: (dtype: DT_FLOAT),(shape:[]),(ori_shape:[]),(format: ND),(ori_format: ND) "
    )
    assert tiling.get_shape_debug_str([(2, 3), np.array([4]), ()]) == "[[2, 3], [4], []]"


def test_tiling_data_shows_as_signed_words():
    @dataclass
    class Data:
        length: int
        scale: float
        wide: np.uint64
        rest: list

    assert TilingContext().get_tiling_data_debug_str() == "nil "
    context = TilingContext(tiling_data=Data(2**32 - 1, 1.0, np.uint64(5), [-2, 2**32]))
    assert context.get_tiling_data_debug_str() == "-1, 1065353216, 5, 0, -2, 0, 1, "


def test_constant_inputs():
    inputs = [np.array([[3, 4]]), np.ones(1, np.int16), TensorDesc("INT32", (1,)), np.ones(0, np.uint32)]
    context = TilingContext(inputs)
    assert (context.get_const_int(0), context.get_const_int_to_shape(0)) == (3, [3, 4])
    assert context.get_const_int_to_shape(3) == []
    for index, message in enumerate(["is INT16", "not a constant", "is empty", "no input 4"], 1):
        with pytest.raises((TypeError, ValueError, IndexError), match=message):
            context.get_const_int(index)


@pytest.mark.parametrize(
    ("tensor", "message"), [(np.ones(2), "no float64"), (Tensor("UB"), "dtype and a size")]
)
def test_what_is_no_tensor_is_refused(tensor, message):
    with pytest.raises(TypeError, match=message):
        TilingContext([tensor])


def test_is_regbase_soc_version():
    assert tiling.is_regbase_soc_version("Ascend950PR")
    assert not tiling.is_regbase_soc_version("910b3")
    assert not tiling.is_regbase_soc_version()
    with pytest.raises(ValueError, match="unknown chip"):
        tiling.is_regbase_soc_version("Ascend7")
