"""Reads msOpGen's JSON. Where msOpGen would skip a part with a warning, this understands it or refuses."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msot_jupyter.opgen.attributes import attribute_type, default_of
from msot_jupyter.opgen.definition import AttributeDef, DefinitionError, OperatorDef, TensorDef
from msot_jupyter.opgen.json_file import Node, load, suggestion
from msot_jupyter.opgen.vocabulary import FORMAT_WORDS, TYPE_WORDS, mindspore_type

Named = TypeVar("Named", TensorDef, AttributeDef)

MAX_OPERATORS = 1000
MAX_TENSORS = 100  # of inputs, and of outputs
MAX_ATTRIBUTES = 200
MAX_COMBINATIONS = 2000
MAX_NAME_LENGTH = 100

_DTYPE = 'a dtype, such as "float16"'


def read_operators(file: Path, wanted: str | None = None) -> list[OperatorDef]:
    """Every operator of the file, or only the one named."""
    top = load(file)
    entries = top.items(MAX_OPERATORS)
    if not entries:
        top.fail('no operator; write a list such as [{"op": "AddCustom", "input_desc": ...}]')
    names = [_name(entry.fields("op")[0], "AddCustom") for entry in entries]
    if wanted and wanted not in names:
        raise DefinitionError(f"{file} has no operator {wanted!r}; -op takes one of {', '.join(names)}")
    operators: dict[str, OperatorDef] = {}
    for name, entry in zip(names, entries, strict=True):
        if name == wanted or not wanted:
            operator = _operator(name, entry)
            if operators.setdefault(operator.kernel_name, operator) != operator:
                entry.fail(f"a second operator whose kernel is {operator.kernel_name}; rename or remove one")
    return list(operators.values())


def _operator(name: str, entry: Node) -> OperatorDef:
    input_list, output_list, attribute_list = entry.fields("input_desc", "output_desc", "attr")
    input_nodes, output_nodes = input_list.items(MAX_TENSORS), output_list.items(MAX_TENSORS)
    attribute_nodes = [node for node in attribute_list.items(MAX_ATTRIBUTES) if node.value != {}]
    if not input_nodes and not output_nodes:
        output_list.fail(
            'no tensors; write [{"name": "y", "type": ["float16"], "format": ["ND"]}] or the like'
        )
    inputs = _distinct(input_nodes, [_tensor(node) for node in input_nodes])
    outputs = _distinct(output_nodes, [_tensor(node) for node in output_nodes])
    first = (inputs + outputs)[0]
    for node, tensor in zip(input_nodes + output_nodes, inputs + outputs, strict=True):
        if len(tensor.dtypes) != len(first.dtypes):
            node.fields("type")[0].fail(
                f"{tensor.name} has {len(tensor.dtypes)} but {first.name} has {len(first.dtypes)}; item i of "
                "every list belongs to combination i, so repeat dtypes until the lists are of one length"
            )
    attributes = _distinct(attribute_nodes, [_attribute(node) for node in attribute_nodes])
    return OperatorDef(name, inputs, outputs, attributes)


def _distinct(nodes: list[Node], parts: list[Named]) -> tuple[Named, ...]:
    names = [part.name for part in parts]
    for at, name in enumerate(names):
        if name in names[:at]:
            nodes[at].fields("name")[0].fail(f"{name} is in this list twice; rename or remove one")
    return tuple(parts)


def _name(node: Node, example: str) -> str:
    """Names become identifiers and file names, so they hold nothing else."""
    wanted = f'up to {MAX_NAME_LENGTH} ASCII letters, digits and underscores, such as "{example}"'
    name = node.word(wanted)
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        node.refuse(wanted)
    return name


def _presence(node: Node, *allowed: str) -> str:
    if node.value in (None, ""):
        return "required"
    return node.choice({word: word for word in allowed}, " or ".join(f'"{word}"' for word in allowed))


def _tensor(node: Node) -> TensorDef:
    name, presence, type_list, format_list = node.fields("name", "param_type", "type", "format")
    checked_name = _name(name, "x")
    types = [_type(item) for item in type_list.items(MAX_COMBINATIONS)]
    if not types:
        type_list.refuse('a list of dtypes, such as ["float16", "float"]')
    formats = [
        item.choice(FORMAT_WORDS, 'a format, such as "ND"') for item in format_list.items(MAX_COMBINATIONS)
    ]
    if len(formats) == sum(map(len, types)):  # a format for each member of each group
        types = [[pair] for group in types for pair in group]
    if len(types) == 1:
        types *= max(len(formats), 1)
    if len(formats) == 1:
        formats *= len(types)
    if formats and len(formats) != len(types):
        format_list.fail(
            f"{len(formats)} formats for {len(types)} dtypes; write one for each, or one for all"
        )
    pairs = [
        (dtype, formats[at] if formats else implied)
        for at, group in enumerate(types)
        for dtype, implied in group
    ]
    if len(pairs) > MAX_COMBINATIONS:
        type_list.fail(f"{len(pairs):,} combinations are past the limit of {MAX_COMBINATIONS:,}")
    return TensorDef(
        checked_name, _presence(presence, "required", "optional", "dynamic"), *zip(*pairs, strict=True)
    )


def _type(node: Node) -> list[tuple[str, str]]:
    """The dtypes that a word stands for, each with the format that holds if none is given."""
    word = node.word(_DTYPE).lower().removeprefix("dt_")
    if word in TYPE_WORDS:
        return [(dtype, "ND") for dtype in TYPE_WORDS[word]]
    return [mindspore_type(word) or node.refuse(_DTYPE + suggestion(word, TYPE_WORDS))]


def _attribute(node: Node) -> AttributeDef:
    name, presence, type_name, default = node.fields("name", "param_type", "type", "default_value")
    declared = _name(name, "axis"), _presence(presence, "required", "optional"), attribute_type(type_name)
    if declared[1] == "optional":
        return AttributeDef(*declared, default_of(default, declared[2]))
    # A required attribute has no use for a default, but a readable one makes a good example.
    with suppress(DefinitionError):
        return AttributeDef(*declared, default_of(default, declared[2]))
    return AttributeDef(*declared, None)
