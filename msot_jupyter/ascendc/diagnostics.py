"""Turns the compiler's messages into an error at the user's lines."""

import re
from collections.abc import Mapping

from msot_jupyter.errors import ModelError
from msot_jupyter.trace import SourceFile

_MESSAGE = re.compile(
    r"^(?:(?P<file>[^\n:]+):(?P<line>\d+):\d+: )?(?:ld\.lld: )?"
    r"(?P<level>fatal error|error|note): (?P<text>.*)$",
    re.MULTILINE,
)
# The names of the API are in capitals, or begin with one.
_UNKNOWN = re.compile(
    r"no (?:member|type|template) named '(\w+)' in (?:namespace )?'(?:AscendC|matmul)\b"
    r"|(?:undeclared identifier|unknown type name|no template named) '((?:[A-Z]|acl|asc_)\w+)'"
)
_MOST_ERRORS = 3
OURS_TO_ADD = "that is a gap in msot_jupyter, not a mistake in the kernel"


class CompileError(ModelError):
    """The compiler's first errors, at the user's lines. `log` has all that it said."""

    log = ""


def compile_error(log: str, files: Mapping[str, SourceFile]) -> CompileError:
    errors: list[tuple[str, list[str]]] = []  # each with the user's lines that lead to it
    for message in _MESSAGE.finditer(log):
        text = message["text"]
        if message["level"] != "note":
            errors.append((_explained(text), []))
        leads_there = message["level"] != "note" or text.startswith("in ")
        if errors and leads_there and (file := files.get(message["file"] or "")):
            line = int(message["line"])
            code = "".join(f": {one.strip()}" for one in (file.lines or ())[line - 1 : line])
            errors[-1][1].append(f"\n  {file.name}, line {line}{code}")
    told = dict.fromkeys(text + "".join(places[:2]) for text, places in errors)
    error = CompileError("\n".join(list(told)[:_MOST_ERRORS]) or log.strip(), [])
    error.log = log
    return error


def _explained(text: str) -> str:
    if unknown := _UNKNOWN.search(text):
        name = unknown[1] or unknown[2]
        return f"{text}. If `{name}` is part of Ascend C on Atlas A2, {OURS_TO_ADD}"
    if called := re.match(r"no matching function for call to '([A-Z]\w+)'", text):
        return f"{text}. If Ascend C on Atlas A2 has this form of `{called[1]}`, {OURS_TO_ADD}"
    if text.endswith("file not found"):
        return f"{text}. Give its folder with -I. If it is one of CANN's headers, {OURS_TO_ADD}"
    return text
