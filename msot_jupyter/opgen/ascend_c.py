"""The Ascend C project, in msOpGen's layout."""

import math
from typing import Any

from msot_jupyter.opgen.attributes import zero_of
from msot_jupyter.opgen.definition import AttributeDef, DefinitionError, OperatorDef, TensorDef
from msot_jupyter.opgen.ports import ports_of, views_of
from msot_jupyter.opgen.rendering import Namer, render
from msot_jupyter.opgen.starter import Starter

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid typename union
    unsigned using virtual void volatile wchar_t while xor xor_eq NULL GM_ADDR
"""
_RESERVED = frozenset(_KEYWORDS.split())
# What the host file means by these inside the operator's class.
_HOST_NAMES = frozenset(["OpDef", "Input", "Output", "Attr", "AICore", "ge", "optiling", "std"])
# What the kernel's own code means by these.
_KERNEL_NAMES = """
    workspace tiling tilingData pipe op half bfloat16_t int8_t int16_t int32_t int64_t uint8_t
    uint32_t uint64_t TPipe View size blockLength tileLength buffers
"""
# The attributes that the tiling data hands on to the kernel.
_FIELD_TYPES = {"int": "int64_t", "type": "int64_t", "float": "float", "bool": "bool"}
# The types that CANN builds. A dtype is kept as its number.
# OpAttrDef also has ListListInt, but op_build rejects it.
ATTRIBUTE_METHODS = {
    "int": "Int",
    "float": "Float",
    "bool": "Bool",
    "string": "String",
    "type": "Int",
    "list_int": "ListInt",
    "list_float": "ListFloat",
    "list_bool": "ListBool",
    "list_type": "ListInt",
}
_FLOAT_MAX, _FLOAT_LEAST = 3.4028235e38, 1e-45
_PLUGIN_FILES = {"tf": "tensorflow_{}_plugin.cc", "onnx": "{}_plugin.cc"}


def build_files(families: list[str], framework: str) -> dict[str, str]:
    """The files that a project's operators share."""
    names = [
        "CMakeLists.txt",
        "CMakePresets.json",
        "build.sh",
        "op_host/CMakeLists.txt",
        "op_kernel/CMakeLists.txt",
    ]
    files = {name: render(f"ascend_c/{name}", families=families) for name in names}
    if framework in _PLUGIN_FILES:
        files["framework/CMakeLists.txt"] = render("ascend_c/framework/CMakeLists.txt")
        files[f"framework/{framework}_plugin/CMakeLists.txt"] = render(
            "ascend_c/framework/plugin_CMakeLists.txt", framework=framework
        )
    return files


def operator_files(op: OperatorDef, families: list[str], framework: str, notes: list[str]) -> dict[str, str]:
    name = op.kernel_name
    if name in _RESERVED | {"main"} or op.name in _RESERVED | _HOST_NAMES or name.startswith("__"):
        raise DefinitionError(
            f'"op": "{op.name}" would give the kernel or its class a name that C++ or CANN reserves; '
            f'write "{op.name.strip("_")}Custom" or the like'
        )
    reserved = [*_RESERVED, *_KERNEL_NAMES.split(), f"{op.name}TilingData", f"Kernel{op.name}"]
    namer, field_namer = Namer(reserved), Namer(reserved)
    arguments = [*map(namer.take, _tensor_names(op))]
    ports = ports_of(op, arguments, namer)
    for port in ports:
        field_namer.take(port.count)
    built = [attribute for attribute in op.attributes if attribute.type in ATTRIBUTE_METHODS]
    values = {
        "op": op,
        "families": families,
        "starter": Starter(op, Namer([])),
        "arguments": [*arguments, "workspace", "tiling"],
        "ports": ports,
        "views": views_of(*op.inputs, *op.outputs),
        "fields": [
            {"name": field_namer.take(one.name), "type": _FIELD_TYPES[one.type], "index": at}
            for at, one in enumerate(built)
            if one.type in _FIELD_TYPES
        ],
        "attributes": [_attribute(attribute, notes) for attribute in op.attributes],
        "dtype_sources": [_dtype_source(op, output) for output in op.outputs],
    }
    files = {
        f"op_host/{name}.cpp": render("ascend_c/op_host/host.cpp", **values),
        f"op_kernel/{name}.cpp": render("ascend_c/op_kernel/kernel.cpp", **values),
        f"op_kernel/{name}_tiling.h": render("ascend_c/op_kernel/tiling.h", **values),
    }
    if framework in _PLUGIN_FILES:
        path = f"framework/{framework}_plugin/{_PLUGIN_FILES[framework].format(name)}"
        files[path] = render(f"ascend_c/framework/{framework}_plugin.cc", op=op)
    return files


def _tensor_names(op: OperatorDef) -> list[str]:
    outputs = [f"{tensor.name}_ref" if op.overwritten_by(tensor) else tensor.name for tensor in op.outputs]
    return [tensor.name for tensor in op.inputs] + outputs


def _dtype_source(op: OperatorDef, output: TensorDef) -> int | None:
    """The input that is always there and has the output's dtype in every combination."""
    matches = (
        at
        for at, tensor in enumerate(op.inputs)
        if tensor.dtypes == output.dtypes and tensor.presence != "optional"
    )
    return next(matches, None)


def _attribute(attribute: AttributeDef, notes: list[str]) -> str:
    """The statement that declares it."""
    name, kind, method = attribute.name, attribute.type, ATTRIBUTE_METHODS.get(attribute.type)
    if method is None:
        notes.append(f"CANN builds no attribute of type {kind}, so op_host/ has {name} only as a comment.")
        return f'// Attr("{name}") is a {kind}, which CANN cannot build. Pass it as an input or a string.'
    if attribute.presence == "required":
        return f'this->Attr("{name}").AttrType(REQUIRED).{method}();'
    default = _literal(zero_of(kind) if attribute.default is None else attribute.default, kind)
    if attribute.default is None:
        notes.append(
            f"Ascend C needs a default for the optional attribute {name}, so op_host/ gives it {default}."
        )
    return f'this->Attr("{name}").AttrType(OPTIONAL).{method}({default});'


def _literal(value: Any, kind: str) -> str:
    if kind.startswith("list_"):
        items = [_literal(item, kind.removeprefix("list_")) for item in value]
        return f"{{{', '.join(items)}}}"
    if kind == "string":
        return f'"{"".join(map(_character, value.encode()))}"'
    if kind == "float":
        return _float_literal(value)
    if kind == "type":
        return f"ge::DT_{value}"
    return "std::numeric_limits<int64_t>::min()" if value == -(2**63) else str(value).lower()


def _character(byte: int) -> str:
    """Three octal digits cannot swallow the next character, and "?" could begin a trigraph."""
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"


def _float_literal(value: float) -> str:
    if math.isnan(value):
        return "std::numeric_limits<float>::quiet_NaN()"
    if abs(value) > _FLOAT_MAX:
        return f"{'-' if value < 0 else ''}std::numeric_limits<float>::infinity()"
    return f"{value if abs(value) >= _FLOAT_LEAST else 0.0!r}f"
