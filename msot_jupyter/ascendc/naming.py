"""Finds the user's names for queues and tensors, in the text of their lines."""

import re
from collections.abc import Mapping

from msot_jupyter.ascendc.dialect import closing, split_list
from msot_jupyter.ir.source_code import Location
from msot_jupyter.trace import SourceFile

_MOST_LINES = 8  # of one statement
_VARIABLE = re.compile(r"(?:this\s*->\s*|\w+\s*(?:\.|->)\s*(?=\w+\s*(?:\[|$)))*(\w+)")
# `x = allocator.Alloc<...>(...)`, or `LocalTensor<half> x(...)`.
_DECLARED = re.compile(r"(\w+)(?:\[[^\]]*\])?\s*=[^=]|LocalTensor\s*<.*?>\s+(\w+)\s*[({]")
_ACCESSED = {
    writes: re.compile(rf"(\w+)(?:\[[^\]]*\])?\s*\.\s*(?:template\s+)?{method}\b")
    for writes, method in enumerate(("GetValue", "SetValue"))
}


class Namer:
    def __init__(self, files: Mapping[str, SourceFile]) -> None:
        self._lines = {file.name: file.lines or () for file in files.values()}

    def argument(self, location: Location, function: str, position: int) -> str | None:
        """The variable that an argument is, or is a part of, if the line calls the function just once."""
        lines = self._lines[location.file][location.line - 1 :][:_MOST_LINES]
        calls = list(re.finditer(rf"\b{function}\s*(?:<[^()]*>\s*)?\(", lines[0])) if lines else []
        if len(calls) != 1:
            return None
        text, opening = " ".join(lines), calls[0].end() - 1
        arguments = split_list(text[opening + 1 : closing(text, opening)])
        found = _VARIABLE.match(arguments[position]) if position < len(arguments) else None
        return found[1] if found else None

    def buffer(self, location: Location) -> str | None:
        if "InitBuffer" in location.text:
            return self.argument(location, "InitBuffer", 0)
        found = _DECLARED.search(location.text)
        return (found[1] or found[2]) if found else None

    def accessed(self, location: Location, writes: bool) -> str | None:
        names = set(_ACCESSED[writes].findall(location.text))
        return names.pop() if len(names) == 1 else None
