"""The design project: a kernel, its tiling, a numpy reference, a test and a notebook."""

import json
import keyword
import math
import re
from typing import Any

from msot_jupyter.model import language
from msot_jupyter.opgen.ascend_c import ATTRIBUTE_METHODS
from msot_jupyter.opgen.attributes import zero_of
from msot_jupyter.opgen.definition import AttributeDef, OperatorDef
from msot_jupyter.opgen.rendering import Namer, render
from msot_jupyter.opgen.starter import Starter, model_dtype
from msot_jupyter.opgen.vocabulary import MODEL_DTYPES, STAND_INS
from msot_jupyter.tiling import AiCoreParams, last_pow2

# Names that a user's tensor or attribute must not take: the templates' own, and a launch's options.
_TAKEN = """
    compute flat narrow run widen CHIP LIST_LENGTH VIEWS np TilingContext ceil_div
    at block_start block_stop context elements part span term terms tile tile_idx tiling total
    block_dim buffers cache chip options sync tile_length timing int isinstance list slice sum tuple zip
    run_cpp ascendc attributes define operator GE_TYPES Path
"""


def design_files(op: OperatorDef, chip: str, notes: list[str], *, with_cpp: bool) -> dict[str, str]:
    name = op.kernel_name
    namer = Namer([*keyword.kwlist, *dir(language), "Chip", "mstx", *_TAKEN.split(), f"{op.name}Tiling"])
    starter = Starter(op, namer)
    attributes = [_attribute(attribute, namer.take(attribute.name)) for attribute in op.attributes]
    starter.name_tiles()
    given = [tensor.name for tensor in starter.tensors] + [attribute.name for attribute in op.attributes]
    names = [tensor.variable for tensor in starter.tensors] + [
        attribute["variable"] for attribute in attributes
    ]
    renamed = [f"{old} is {new}" for old, new in zip(given, names, strict=True) if old != new]
    if renamed:
        notes.append(f"Some names are taken in Python, so there {', '.join(renamed)}.")
    dtypes = dict.fromkeys(dtype for tensor in op.inputs + op.outputs for dtype in tensor.dtypes)
    stand_ins = ", ".join(f"{STAND_INS[dtype]} for {dtype.lower()}" for dtype in dtypes if dtype in STAND_INS)
    if stand_ins:
        notes.append(f"A model lacks some of these dtypes, so integers stand in: {stand_ins}.")
    runs_cpp = with_cpp and bool(starter.exact_combinations)
    if with_cpp and not runs_cpp:
        notes.append(f"numpy has none of {op.name}'s combinations of dtypes, so only its model is tested.")
    # The test's and the notebook's sizes scale with this: the largest tile that fits with one 16-bit buffer.
    core = AiCoreParams.from_chip(chip)
    largest_tile = last_pow2(core.ub_size // (2 * len(starter.inputs + starter.outputs)))
    values = {
        "op": op,
        "name": name,
        "function": namer.take(name),
        "chip": chip,
        "starter": starter,
        "attributes": attributes,
        "stand_ins": stand_ins,
        "runs_cpp": runs_cpp,
        "largest_tile": largest_tile,
        "block_dims": [core.num_blocks * quarters // 4 for quarters in (2, 3, 4)],
    }
    files = {
        f"{name}_kernel.py": render("design/kernel.py", **values),
        f"{name}_tiling.py": render("design/tiling.py", **values),
        f"{name}_reference.py": render("design/reference.py", **values),
        f"test_{name}.py": render("design/test.py", **values),
        f"{name}.ipynb": _notebook(render("design/notebook.py", **values)),
    }
    if runs_cpp:
        files[f"{name}_cpp.py"] = render("design/cpp.py", dtype_numbers=_dtype_numbers(), **values)
        files[f"test_{name}_cpp.py"] = render("design/test_cpp.py", **values)
    return files


def _dtype_numbers() -> dict[str, int]:
    """CANN's number for each dtype of a model."""
    from msot_jupyter.ascendc.host.cann_numbers import DATA_TYPES

    numbers = {dtype.name.removeprefix("DT_"): number for number, dtype in DATA_TYPES.items()}
    return {own: numbers[real] for real, own in MODEL_DTYPES.items()}


def _attribute(attribute: AttributeDef, variable: str) -> dict[str, Any]:
    """An optional attribute has its default in a signature; a required one has an example in the test."""
    default, kind = attribute.default, attribute.type
    described = {
        "name": attribute.name,
        "variable": variable,
        "is_built": kind in ATTRIBUTE_METHODS,
        "is_dtype": kind.endswith("type"),
        "names_numpy": attribute.presence == "optional"
        and kind.endswith("float")
        and "np." in _literal(default, kind),
        "is_list": kind.startswith("list_"),
    }
    if attribute.presence == "optional":
        return described | {"parameter": f"{variable}={_literal(default, kind)}", "example": None}
    example = _literal(zero_of(kind) if default is None else default, kind)
    return described | {"parameter": variable, "example": example}


def _literal(value: Any, kind: str) -> str:
    if isinstance(value, tuple):
        items = [_literal(item, kind.removeprefix("list_")) for item in value]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return repr(model_dtype(value) if kind == "type" and value else value)


def _notebook(script: str) -> str:
    """A notebook, from a text in which "%% code" or "%% markdown" begins each cell."""
    pieces = re.split(r"^%% (code|markdown)\n", script, flags=re.MULTILINE)
    cells: list[dict[str, Any]] = [
        {
            "cell_type": kind,
            "id": f"cell-{at}",
            "metadata": {},
            "source": source.strip().splitlines(keepends=True),
        }
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for at, (kind, source) in enumerate(zip(pieces[1::2], pieces[2::2], strict=True))
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1) + "\n"
