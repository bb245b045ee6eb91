"""Definitions for the tests."""

import csv
import json
import subprocess
import sys
from pathlib import Path

from msot_jupyter.opgen import generate

AWKWARD_TEXT = '"); system("x"); /* \\ ??/ \n\'\'\' """ {{ 7 * 7 }} {% raw %}\n%% code\n µ1 中文'


def tensor(name, *dtypes, presence="required", **more):
    return {"name": name, "param_type": presence, "type": list(dtypes or ["fp16"]), "format": ["ND"]} | more


def attribute(name, kind, default=None, presence="optional"):
    return {"name": name, "param_type": presence, "type": kind, "default_value": default}


def operator(name="AddCustom", inputs=None, outputs=None, attributes=()):
    return {
        "op": name,
        "input_desc": [tensor("x"), tensor("y")] if inputs is None else inputs,
        "output_desc": [tensor("z")] if outputs is None else outputs,
        "attr": list(attributes),
    }


def saved(folder, definition):
    file = folder / "definition.json"
    file.write_text(json.dumps(definition, indent=1))
    return file


UNUSUAL = [
    operator("EveryDtype", [tensor("x", "all"), tensor("y", "all")], [tensor("z", "all")]),
    operator(
        "Mixed",
        [tensor("x", "int8", "bf16", "uint32"), tensor("mask", "bool", "bool", "bool", presence="optional")],
        [
            tensor("y", "int16", "fp16", "int64"),
            tensor("extra", "fp32", "fp32", "uint8", presence="optional"),
        ],
    ),
    operator("Lists", [tensor("xs", presence="dynamic")], [tensor("xs", presence="dynamic"), tensor("y")]),
    operator("OnlyLists", [tensor("xs", presence="dynamic")], [tensor("ys", presence="dynamic")]),
    operator("Split", [tensor("x", "int32")], [tensor("ys", "int32", presence="dynamic")]),
    operator("NoInputs", [], [tensor("y", "int32")]),
    operator("NoOutputs", outputs=[]),
    operator("AllOptional", [tensor("x", presence="optional")], [tensor("y", presence="optional")]),
    operator("OptionalInPlace", [tensor("x"), tensor("y", presence="optional")], [tensor("y")]),
    operator("CastInPlace", [tensor("x", "fp32")], [tensor("x", "int32")]),
    operator("Compare", outputs=[tensor("z", "bool")]),
    operator("TestOp", [tensor("x", "F16_5HD", "None_None", format=None)], [tensor("y", "fp16", "fp32")]),
    operator(
        "Lambda",
        [
            tensor(name)
            for name in ("in", "class", "None", "tiling", "workspace", "__debug__", "in_", "in_ref")
        ],
        [tensor("in"), tensor("cache")],
        [
            attribute("lambda", "float", 0.5),
            attribute("chip", "int", presence="required"),
            attribute("in", "bool"),
        ],
    ),
    operator(
        "Attributes",
        attributes=[
            attribute("text", "string", AWKWARD_TEXT),
            attribute("least", "int", -(2**63)),
            attribute("unset", "int"),
            attribute("ones", "list_int", [1, 1, 1, 1]),
            attribute("empty", "list_int", "{}"),
            attribute("scales", "list_float", [1, "-inf", "nan", 1e300, 1e-300, 1e-12]),
            attribute("flags", "list_bool", "{true, false}"),
            attribute("pads", "list_list_int", [[0, 0], []]),
            attribute("dtype", "type", "float16"),
            attribute("dtypes", "list_type", ["int32"]),
            attribute("names", "list_string", [AWKWARD_TEXT]),
            attribute("value", "tensor", presence="required"),
            attribute("limit", "float", "inf", presence="required"),
        ],
    ),
]


def run_projects(what, *folders):
    runner = Path(__file__).with_name("run_projects.py")
    result = subprocess.run(
        [sys.executable, runner, what, *folders], capture_output=True, text=True, cwd=folders[0]
    )
    return result.returncode, result.stdout + result.stderr


def generate_samples(shared, folder, **options):
    """Each real sample's project in a folder of its own, with the row of what msOpGen made of it."""
    with (shared / "opgen/EXPECTED.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [
        (generate(shared / "opgen" / row["local_path"], folder / str(at), operator=row["op"], **options), row)
        for at, row in enumerate(rows)
    ]
