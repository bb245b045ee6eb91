import ast
import re
import sys
from importlib import import_module

import nbformat
import numpy as np
import pytest

from msot_jupyter.opgen import generate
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


@pytest.fixture
def modules(tmp_path, monkeypatch):
    """Generates a project, and gives its kernel and its reference."""
    monkeypatch.syspath_prepend(tmp_path)

    def load(definition):
        name = generate(saved(tmp_path, definition), tmp_path).written[0].removesuffix("_kernel.py")
        return import_module(f"{name}_kernel"), import_module(f"{name}_reference")

    yield load
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize(("what", "sign"), [("tests", " passed"), ("notebooks", ".ipynb ran")])
def test_every_sample_works(shared, tmp_path, what, sign):
    projects = [project.folder for project, _ in generate_samples(shared, tmp_path)]
    status, output = run_projects(what, *projects)
    assert status == 0, output
    assert output.count(sign) == len(projects)


def test_unusual_operators_pass_their_tests(tmp_path):
    generate(saved(tmp_path, UNUSUAL), tmp_path)
    status, output = run_projects("tests", tmp_path)
    assert status == 0, output


def test_a_notebook_is_valid_and_runs(tmp_path):
    generate(saved(tmp_path, UNUSUAL), tmp_path, operator="Lambda")
    nbformat.validate(nbformat.read(tmp_path / "lambda.ipynb", nbformat.NO_CONVERT))
    status, output = run_projects("notebooks", tmp_path)
    assert status == 0, output


def test_the_generated_test_follows_the_users_arithmetic(tmp_path):
    generate(saved(tmp_path, operator()), tmp_path)
    kernel, reference = tmp_path / "add_custom_kernel.py", tmp_path / "add_custom_reference.py"
    kernel.write_text(kernel.read_text().replace("vadd(x, y, z)", "vmul(x, y, z)"))
    assert "Not equal to tolerance" in run_projects("tests", tmp_path)[1]
    reference.write_text(re.sub(r"total = sum.*", "total = x.astype(float) * y", reference.read_text()))
    status, output = run_projects("tests", tmp_path)
    assert status == 0, output


def test_the_starter_is_tiled_double_buffered_and_on_every_core(modules):
    kernel, reference = modules(operator())
    inputs, outputs = reference.example(reference.COMBINATIONS[0], (48, 1 << 16), timing_only=True)
    double, single = (
        kernel.run(**inputs, **outputs, tile_length=4096, buffers=n, timing="mskpp") for n in (2, 1)
    )
    assert double.events.query("name == 'VADD'").groupby("core", observed=True).size().tolist() == [16] * 48
    assert double.cycles < single.cycles


def test_the_starter_refuses_what_it_would_get_wrong(modules):
    run, x = modules(operator())[0].run, np.ones((8, 8), np.float16)
    with pytest.raises(TypeError, match="contiguous"):
        run(x, x, x.copy().T)
    with pytest.raises(ValueError, match=r"\[64, 8, 64\] elements"):
        run(x, x[0], x.copy())
    with pytest.raises(ValueError, match="tile_length must be 1 or more"):
        run(x, x, x.copy(), tile_length=0)


def test_defaults_stay_values(modules):
    defaults = modules(UNUSUAL[-1])[0].run.__kwdefaults__
    assert (defaults["text"], defaults["names"]) == (AWKWARD_TEXT, (AWKWARD_TEXT,))
    assert (defaults["pads"], defaults["dtype"], defaults["unset"]) == (((0, 0), ()), "FP16", None)


def test_every_name_in_the_templates_can_be_the_users(tmp_path):
    generate(saved(tmp_path, UNUSUAL), tmp_path / "probe")
    trees = [ast.parse(file.read_text()) for file in tmp_path.glob("probe/*_[kr]e*.py")]
    names = sorted({node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)})
    inputs = [tensor("xs", "bool", presence="dynamic"), tensor("x", "int8", presence="optional")]
    outputs = [tensor("y", "bool"), tensor("ys", "bf16", presence="dynamic")]
    attributes = [attribute(name, "int", presence="required") for name in [*names, "self", "sync", "timing"]]
    generate(saved(tmp_path, operator("Slice", inputs, outputs, attributes)), tmp_path / "named")
    status, output = run_projects("tests", tmp_path / "named")
    assert status == 0, output
