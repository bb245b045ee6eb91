import json
import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.opgen import DefinitionError, generate
from msot_jupyter.opgen.definition import OperatorDef
from msot_jupyter.opgen.reading import read_operators
from tests.opgen.definitions import attribute, operator, saved, tensor


def read(folder, definition):
    (only,) = read_operators(saved(folder, definition))
    return only


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("AddCustom", "add_custom"),
        ("NLLLoss", "nll_loss"),
        ("ThreeNN", "three_nn"),
        ("LpNormV2", "lp_norm_v2"),
        ("Conv2D", "conv2_d"),
        ("Add_Relu", "add_relu"),
    ],
)
def test_kernel_names(name, kernel):
    assert OperatorDef(name, (), (), ()).kernel_name == kernel


@pytest.mark.parametrize(
    ("fields", "dtypes", "formats"),
    [
        ({"type": ["fp16", "float"]}, "FLOAT16 FLOAT", "ND ND"),
        ({"type": "half", "format": "NCHW"}, "FLOAT16", "NCHW"),
        ({"type": ["bf16"], "format": ["ND", "nchw"]}, "BF16 BF16", "ND NCHW"),
        ({"Type": [" FP32 ", "DT_INT8"], "FORMAT": ["NHWC"]}, "FLOAT INT8", "NHWC NHWC"),
        ({"type": ["IndexNumberType", "bool"], "format": ["NCHW", "ND"]}, "INT32 INT64 BOOL", "NCHW NCHW ND"),
        ({"type": ["IndexNumberType"], "format": ["NCHW", "ND"]}, "INT32 INT64", "NCHW ND"),
        ({"type": ["I8_NHWC", "F16_5HD", "F32_Default"]}, "INT8 FLOAT16 FLOAT", "NHWC NC1HWC0 ND"),
    ],
)
def test_types_and_formats_pair_up(tmp_path, fields, dtypes, formats):
    (x,) = read(tmp_path, operator(inputs=[{"name": "x"} | fields], outputs=[])).inputs
    assert (x.presence, x.dtypes, x.formats) == ("required", tuple(dtypes.split()), tuple(formats.split()))


def test_groups_have_msopgens_sizes(tmp_path):
    sizes = {"quantizedtype": 5, "realnumbertype": 11, "numbertype": 18, "BasicType": 20, "all": 25}
    for group, size in sizes.items():
        assert len(set(read(tmp_path, operator("A", [tensor("x", group)], [])).inputs[0].dtypes)) == size


@pytest.mark.parametrize(
    ("kind", "given", "value"),
    [
        ("int", "0.0", 0),
        ("int", "-0x10", -16),
        ("int", "9223372036854775807LL", 2**63 - 1),
        ("int", "", None),
        ("float", "1e-12f", 1e-12),
        ("float", 0, 0.0),
        (["float"], 0.5, 0.5),
        ("float", "-inf", -math.inf),
        ("bool", "false", False),
        ("bool", 1, True),
        ("str", "", ""),
        ("string", 5, "5"),
        ("type", "ge::DT_FLOAT16", "FLOAT16"),
        ("list_int", "{0}", (0,)),
        ("listInt", {}, ()),
        ("list(int)", "1, 2", (1, 2)),
        ("list_int", 3, (3,)),
        ("list_float", "{0.5f, 1}", (0.5, 1.0)),
        ("list_string", '["a, b", c]', ("a, b", "c")),
        ("list_list_int", "{{1, 2}, {}}", ((1, 2), ())),
    ],
)
def test_defaults_become_values(tmp_path, kind, given, value):
    (found,) = read(tmp_path, operator(attributes=[attribute("a", kind, given)])).attributes
    assert repr(found.default) == repr(value)


def test_a_required_attributes_default_does_not_matter(tmp_path):
    assert (
        read(tmp_path, operator(attributes=[attribute("a", "int", "?", "required")])).attributes[0].default
        is None
    )


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ([], "the top level: no operator"),
        ([3], r"\[0\]: cannot be 3; write an object"),
        ([{"input_desc": []}], r"\[0\].op: missing; write .*AddCustom"),
        (operator("../Add"), r'op: cannot be "../Add"; write up to 100 ASCII letters'),
        (operator("A" * 101), "op: cannot be"),
        (operator(inputs=[], outputs=[]), "output_desc: no tensors"),
        ({"op": "A", "inputs_desc": [tensor("x")]}, 'unknown key "inputs_desc"; write "input_desc"'),
        (operator(inputs=[tensor("x); f(")]), r"input_desc\[0\].name: cannot be"),
        (operator(inputs=[{"type": "fp16"}]), r"input_desc\[0\].name: missing"),
        (operator(inputs=[{"name": "x"}]), r"input_desc\[0\].type: missing; write a list of dtypes"),
        (
            operator(inputs=[tensor("x", "flaot16")]),
            r'type\[0\]: cannot be "flaot16".*did you mean "float16"',
        ),
        (operator(inputs=[tensor("x", format=["NDD"])]), r'format\[0\]: cannot be "NDD"'),
        (operator(inputs=[tensor("x", presence="optinal")]), 'param_type: .*did you mean "optional"'),
        (operator(inputs=[tensor("x", "fp16", "fp32", format=["ND"] * 3)]), "3 formats for 2 dtypes"),
        (operator(inputs=[tensor("x", "fp16", "fp32")]), r"output_desc\[0\].type: z has 1 but x has 2"),
        (operator(inputs=[tensor("x"), tensor("x")]), r"input_desc\[1\].name: x is in this list twice"),
        (operator(inputs=[tensor("x", *["all"] * 100)]), "past the limit of 2,000"),
        (operator(inputs=[tensor(f"x{n}") for n in range(101)]), "past the limit of 100"),
        (operator(attributes=[attribute("a", "vector")]), r"attr\[0\].type: .*one of int, list_int"),
        (operator(attributes=[attribute("a", "int", "1); f(")]), "default_value: .*a whole number"),
        (operator(attributes=[attribute("a", "int", 1.5)]), "a whole number"),
        (operator(attributes=[attribute("a", "int", "1e999999")]), "at most 64 bits"),
        (operator(attributes=[attribute("a", "list_int", [1, "x"])]), r"default_value\[1\]: cannot be"),
        (operator(attributes=[attribute("a", "list_int", "{1")]), "write a list"),
        (operator(attributes=[attribute("a", "string", "\ud800")]), "write a text"),
        ([operator(), operator("Add_Custom")], r"\[1\]: a second operator whose kernel is add_custom"),
    ],
)
def test_a_wrong_field_is_named_and_nothing_is_written(tmp_path, definition, message):
    with pytest.raises(DefinitionError, match=rf"definition\.json: .*{message}"):
        generate(saved(tmp_path, definition), tmp_path / "out", language="cpp")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "line 1.*the file is empty"),
        (b'[\n{"op": "A",\n}]', "line [23].*remove the comma"),
        (b'[\n// note\n{"op": "A"}]', "line 2.*no comments"),
        (b'[{"op": "A"\n"attr": []}]', "line 2.*missing comma"),
        (b'[{"op": "A"', "close every bracket"),
        ('[{"op"\uff1a"A"}]'.encode(), "plain punctuation"),
        ('\n{"op": "加"}'.encode("gbk"), "line 2: not UTF-8"),
        (b'{"op": "A", "attr": [], "attr": [1]}', '"A" has the key "attr" twice'),
        (b"[" * 200_000, "nested too deeply"),
        (b" " * (11 << 20), "past the limit of 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_json_is_explained(tmp_path, data, message):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(DefinitionError, match=rf"a\.json: .*{message}"):
        read_operators(tmp_path / "a.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps([operator()], indent=1), encoding, newline="\r\n")
    assert read_operators(tmp_path / "a.json") == [read(tmp_path, operator())]


def test_only_the_chosen_operator_must_be_right(tmp_path):
    file = saved(tmp_path, [operator("Good"), operator("Bad", inputs=[1])])
    assert [op.name for op in read_operators(file, "Good")] == ["Good"]
    with pytest.raises(DefinitionError, match="-op takes one of Good, Bad"):
        read_operators(file, "good")


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("{}[],\"'1e.x -", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=4,
)


@given(ANY_JSON, st.sampled_from(["int", "float", "string", "list_bool", "list_list_int", "type"]))
def test_any_value_anywhere_is_read_or_refused(tmp_path_factory, value, kind):
    folder = tmp_path_factory.mktemp("any")
    definitions = [operator() | {key: value} for key in operator()]
    definitions += [operator(inputs=[tensor("x") | {key: value}]) for key in tensor("x")]
    definitions += [
        operator(attributes=[attribute("a", kind) | {key: value}]) for key in attribute("a", kind)
    ]
    for definition in definitions:
        with suppress(DefinitionError):
            assert read(folder, definition).name.isidentifier()
