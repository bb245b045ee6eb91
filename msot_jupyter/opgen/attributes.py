"""The types of attributes, and their defaults: parsed into values, so that none is ever pasted as code."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msot_jupyter.opgen.json_file import Node
from msot_jupyter.opgen.vocabulary import TYPE_WORDS

MAX_DEFAULT_LENGTH = 1024  # characters of a text, as in msOpGen, or items of a list

# For each type, the value where a definition gives none, and how to write one.
_SCALARS: dict[str, tuple[Any, str]] = {
    "int": (0, "a whole number of at most 64 bits, such as 1"),
    "float": (0.0, "a number, such as 0.5"),
    "bool": (False, "true or false"),
    "string": ("", "a text in double quotes"),
    "type": ("FLOAT", 'a dtype, such as "float16"'),
    "tensor": (None, "no default for a tensor"),
}
_SYNONYMS = {"str": "string", "int32": "int", "int64": "int", "float32": "float", "double": "float"}
# Keys hold only letters and digits, so that list_int, listInt and list(int) are the same.
_TYPES = {
    lists.replace("_", "") + word: lists + scalar
    for word, scalar in ({name: name for name in _SCALARS} | _SYNONYMS).items()
    for lists in ("", "list_", "list_list_")
    if lists != "list_list_" or scalar == "int"
}


def attribute_type(node: Node) -> str:
    wanted = f"one of {', '.join(dict.fromkeys(_TYPES.values()))}"
    if isinstance(node.value, list) and len(node.value) == 1:  # written as a tensor's types are
        (node,) = node.items(1)
    return _TYPES.get(re.sub(r"[_() ]", "", node.word(wanted).lower())) or node.refuse(wanted)


def zero_of(kind: str) -> Any:
    return () if kind.startswith("list_") else _SCALARS[kind][0]


def default_of(node: Node, kind: str) -> Any:
    """Real files have 0, "0", "0.0", "1e-12f", "true", "{1, 2}" and {}. Lists become tuples."""
    value = node.value
    if isinstance(value, str) and len(value) > MAX_DEFAULT_LENGTH:
        node.fail(f"past the limit of {MAX_DEFAULT_LENGTH:,} characters; shorten it")
    is_blank = kind != "string" and isinstance(value, str) and value.strip().lower() in ("", "none", "null")
    return None if value is None or is_blank or kind.endswith("tensor") else _value(node, kind)


def _value(node: Node, kind: str) -> Any:
    if kind.startswith("list_"):
        items = _as_list(node).items(MAX_DEFAULT_LENGTH)
        return tuple(_value(item, kind.removeprefix("list_")) for item in items)
    if isinstance(node.value, str | int | float):
        text = node.value if isinstance(node.value, str) else json.dumps(node.value)
        with suppress(ValueError, ArithmeticError, KeyError):
            return _scalar(text, kind)
    return node.refuse(_SCALARS[kind][1])


def _scalar(text: str, kind: str) -> Any:
    word = text.strip().lower()
    if kind == "string":
        return text.encode().decode()  # a lone surrogate cannot be written to a file
    if kind == "bool":
        return {"true": True, "1": True, "false": False, "0": False}[word]
    if kind == "type":
        (dtype,) = TYPE_WORDS[word.removeprefix("ge::").removeprefix("dt_")]
        return dtype
    if kind == "float":
        return float(re.sub(r"(?<=[\d.])f$", "", word))
    number = Decimal(int(word, 16) if "0x" in word else word.rstrip("ul"))
    if not -(2**63) <= number < 2**63 or number != int(number):
        raise ValueError(text)
    return int(number)


def _as_list(node: Node) -> Node:
    """Parses a list that was written inside a text, in C++ or JSON."""
    value = node.value
    if value == {}:
        value = []
    elif isinstance(value, str):
        text = value.strip().translate(str.maketrans("{}()", "[][]"))
        text = text if text.startswith("[") else f"[{text}]"
        # Quoting each bare word leaves its meaning to the item's type.
        quoted = re.sub(
            r'"[^"]*"|([^\s\[\],"]+)', lambda m: json.dumps(m[1].strip("'")) if m[1] else m[0], text
        )
        try:
            value = json.loads(quoted)
        except (ValueError, RecursionError):
            node.refuse("a list, such as [1, 1]")
    return Node(value, node.file, node.path)
