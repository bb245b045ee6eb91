import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from msot_jupyter import ModelError, ascendc
from msot_jupyter.opgen import DefinitionError, generate
from tests.opgen.definitions import (
    AWKWARD_TEXT,
    UNUSUAL,
    attribute,
    generate_samples,
    operator,
    run_projects,
    saved,
    tensor,
)

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def entry(kernel_file):
    name, arguments = re.search(
        r'extern "C" __global__ __aicore__ void (\w+)\((.*)\)', kernel_file.read_text()
    ).groups()
    return name, [argument.removeprefix("GM_ADDR ") for argument in arguments.split(", ")]


def test_samples_have_msopgens_entry(shared, tmp_path):
    for project, row in generate_samples(shared, tmp_path, language="cpp"):
        arguments = row["kernel_arguments"].split(",")
        if row["local_path"] == "msopgen__MS_json.json":  # msOpGen loses its tensors
            arguments = ["x", "filter", "y", *arguments]
        assert entry(project.folder / f"op_kernel/{row['kernel_name']}.cpp") == (
            row["kernel_name"],
            arguments,
        )


@pytest.mark.parametrize("name", ["Compare", "Lists", "Attributes"])
def test_the_kernel_passes_the_generated_test(tmp_path, name):
    generate(saved(tmp_path, UNUSUAL), tmp_path, language="cpp", operator=name)
    status, output = run_projects("cpp", tmp_path)
    assert status == 0, output


def test_the_notebook_runs_both_and_compares_them(tmp_path):
    generate(saved(tmp_path, operator()), tmp_path, language="cpp")
    status, output = run_projects("notebooks", tmp_path)
    assert status == 0, output
    assert "The values match the reference and the model." in output


def test_the_kernel_gets_the_attributes_and_the_models_tiling(tmp_path):
    attributes = [attribute("names", "list_string"), attribute("text", "string", AWKWARD_TEXT)]
    definition = operator(attributes=[*attributes, attribute("size", "float", 2)])
    generate(saved(tmp_path, definition), tmp_path, language="cpp")
    kernel = tmp_path / "op_kernel/add_custom.cpp"
    scaled = "Muls(zLocal, xLocal, static_cast<half>(tiling.size_), count);"
    kernel.write_text(kernel.read_text().replace("Add(zLocal, xLocal, yLocal, count);", scaled))
    op, x = ascendc.project(tmp_path), np.arange(1001, dtype=np.float16)
    assert op.prototype.attributes[0]["default"] == AWKWARD_TEXT
    op(x, x, z := np.empty_like(x), size=0.5)
    assert (z == x / 2).all()
    # As the model's tiling cuts it: 32 blocks of 32 elements, and the largest tile that fits.
    assert struct.unpack_from("QQII", op.tiling(x, x, z).data) == (1001, 32, 8192, 2)
    with pytest.raises(ModelError, match="tiling function of AddCustom fails"):
        op(x, x[:8], z)


def test_a_kernel_cannot_tell_two_tensors_of_one_name_apart(tmp_path):
    definition = operator(inputs=[tensor("x", "fp16", "fp32")], outputs=[tensor("x", "fp32", "fp16")])
    with pytest.raises(DefinitionError, match="only DTYPE_X; rename one"):
        generate(saved(tmp_path, definition), tmp_path / "out", language="cpp")


@needs_compiler
@pytest.mark.parametrize("framework", ["tf", "onnx"])
def test_a_plugin_is_valid_cpp(tmp_path, framework):
    generate(saved(tmp_path, UNUSUAL[-1]), tmp_path, language="cpp", framework=framework)
    flags = ["-fsyntax-only", "-Wall", "-Werror", "-I", Path(__file__).parent / "cann"]
    subprocess.run(["g++", *flags, *tmp_path.rglob("*.cc")], check=True)


def test_the_definition_is_declared(tmp_path):
    project = generate(saved(tmp_path, UNUSUAL), tmp_path, language="cpp")
    attributes = (tmp_path / "op_host/attributes.cpp").read_text()
    assert 'Attr("ones").AttrType(OPTIONAL).ListInt({1, 1, 1, 1});' in attributes
    assert 'Attr("unset").AttrType(OPTIONAL).Int(0);' in attributes
    assert 'Attr("limit").AttrType(REQUIRED).Float();' in attributes
    assert "op_host/ has names only as a comment" in str(project)
    assert "SetOutputDataType(0, DT_BOOL)" in (tmp_path / "op_host/compare.cpp").read_text()
    mixed = " ".join((tmp_path / "op_host/mixed.cpp").read_text().split())
    assert 'Input("mask") .ParamType(OPTIONAL) .DataType({ge::DT_BOOL, ge::DT_BOOL, ge::DT_BOOL})' in mixed
    assert entry(tmp_path / "op_kernel/lambda.cpp")[1][:5] == [
        "in",
        "class_",
        "None",
        "tiling_",
        "workspace_",
    ]


@pytest.mark.parametrize(
    ("framework", "plugins"),
    [
        ("TensorFlow", ["framework/tf_plugin/tensorflow_add_custom_plugin.cc"]),
        ("onnx", ["framework/onnx_plugin/add_custom_plugin.cc"]),
        ("pytorch", []),
        ("ms", []),
    ],
)
def test_plugins(tmp_path, framework, plugins):
    project = generate(saved(tmp_path, operator()), tmp_path, language="CPP", framework=framework)
    assert [name for name in project.written if name.endswith(".cc")] == plugins
    assert (tmp_path / "framework").exists() == bool(plugins)


@pytest.mark.parametrize(
    ("units", "families", "chip", "note"),
    [
        ("ai_core-Ascend910B4-1,ai_core-ascend910b1", "ascend910b", "Ascend910B4-1", None),
        ("aicore-ascend310p3, ai_core-ascend910_9382", "ascend310p;ascend910_93", "Ascend910_9382", None),
        ("ai_core-ascend910b", "ascend910", "Ascend910B1", "first-generation"),
        ("vector_core-ascend610", "ascend610", "Ascend910B1", "no model of ascend610"),
    ],
)
def test_compute_units(tmp_path, units, families, chip, note):
    project = generate(saved(tmp_path, operator()), tmp_path, language="cpp", compute_unit=units)
    (preset,) = json.loads((tmp_path / "CMakePresets.json").read_text())["configurePresets"]
    assert preset["cacheVariables"]["ASCEND_COMPUTE_UNIT"]["value"] == families
    assert re.findall(
        r'AddConfig\("(\w+)"\)', (tmp_path / "op_host/add_custom.cpp").read_text()
    ) == families.split(";")
    assert f'CHIP = "{chip}"' in (tmp_path / "add_custom_kernel.py").read_text()
    assert note in project.notes[0] if note else not project.notes


@pytest.mark.parametrize("kind", ["list_list_int", "list_string", "tensor"])
def test_an_attribute_that_cann_cannot_build_is_a_comment_with_a_note(tmp_path, kind):
    definition = saved(tmp_path, operator(attributes=[attribute("pads", kind, None, "required")]))
    project = generate(definition, tmp_path, language="cpp")
    (line,) = [at for at in (tmp_path / "op_host/add_custom.cpp").read_text().splitlines() if "pads" in at]
    assert line.lstrip().startswith("//")
    assert f"CANN builds no attribute of type {kind}" in str(project)


def test_a_keyword_cannot_name_the_entry(tmp_path):
    with pytest.raises(DefinitionError, match='write "XorCustom"'):
        generate(saved(tmp_path, operator("Xor")), tmp_path / "out", language="cpp")
    assert not (tmp_path / "out").exists()


def test_the_build_script_asks_for_cann(tmp_path):
    generate(saved(tmp_path, operator()), tmp_path, language="cpp")
    result = subprocess.run(
        [tmp_path / "build.sh"], env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True
    )
    assert result.returncode != 0
    assert "building needs CANN" in result.stderr


@needs_compiler
@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_the_build_files_take_in_an_added_operator(tmp_path):
    file = saved(tmp_path, [operator(), operator("Other")])
    generate(file, tmp_path, language="cpp", operator="AddCustom")
    generate(file, tmp_path, language="cpp", operator="Other", framework="onnx", mode=1)
    env = os.environ | dict.fromkeys(["ASCEND_HOME_PATH", "ASC_DIR"], str(Path(__file__).parent / "cann"))
    output = subprocess.check_output([tmp_path / "build.sh", "installer"], env=env, text=True)
    assert re.search(r"TILING;.*add_custom\.cpp;.*other\.cpp", output)
    assert re.search(r"ONNX_PLUGIN;.*other_plugin\.cc", output)
    assert re.search(r"TF_PLUGIN;.*tensorflow_add_custom_plugin\.cc", output)
    assert "built customize for ascend910b" in output
