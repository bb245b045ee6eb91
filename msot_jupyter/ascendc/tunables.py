"""Gives a name in Ascend C another value: in the line that sets it, or else as a macro."""

import re
from collections.abc import Collection, Iterator, Mapping

from msot_jupyter.errors import ModelError
from msot_jupyter.trace import SourceFile

_MARK = r"\s*//\s*tunable"


def _forms(name: str) -> Iterator[str]:
    """Lines that set a name, in order of preference. The groups are what stays before and after the value."""
    name = re.escape(name)
    yield rf"(\s*)[^\s/].*?({_MARK}\s*:\s*{name}\s*)"
    yield rf"((?!\s*//)[^=]*\b{name}\s*(?:\[[^=]*\]\s*)?=\s*).*?(;?{_MARK}\s*)"
    yield rf"(\s*#\s*define\s+{name}\s+)\S.*?((?<!\\)\s*(?://.*)?)"
    yield rf"(\s*(?:(?:static|inline)\s+)*(?:constexpr|const)\s[^=;(),]*\b{name}\s*=\s*)[^;,]*(;.*)"


def rewritten(
    files: Mapping[str, SourceFile], texts: Mapping[str, str]
) -> tuple[dict[str, SourceFile], set[str]]:
    """The files that change, and the names that a line of theirs sets. No line moves."""
    changed: dict[str, SourceFile] = {}
    found = set()
    for name, text in texts.items():
        if "\n" in text:
            raise ModelError(f"the value of `{name}` has a line break; write it on one line", [])
        for key, at, match in _lines_that_set(name, {**files, **changed}):
            file = changed.get(key, files[key])
            lines = list(file.lines or ())
            lines[at] = f"{match[1]}{text}{match[2]}"
            changed[key] = SourceFile(file.name, lines)
            found.add(name)
    return changed, found


def _lines_that_set(name: str, files: Mapping[str, SourceFile]) -> list[tuple[str, int, re.Match[str]]]:
    """As in msKL, only the first of several marked lines counts."""
    naming = [
        (key, at, line)
        for key, file in files.items()
        for at, line in enumerate(file.lines or ())
        if name in line
    ]
    for form in _forms(name):
        if found := [(key, at, match) for key, at, line in naming if (match := re.fullmatch(form, line))]:
            if len(found) > 1 and "constexpr" in form:
                places = " and ".join(f"{files[key].name}:{at + 1}" for key, at, _ in found[:2])
                raise ModelError(f"`{name}` is set at {places}; end the line to vary with // tunable", [])
            return found[:1] if _MARK in form else found
    return []


def may_be_macro(name: str, files: Mapping[str, SourceFile], defined: Collection[str]) -> bool:
    """Whether the code has the word, and -D gives it, a condition tests it, or it is in capitals."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    lines = [line for file in files.values() for line in file.lines or () if word.search(line.split("//")[0])]
    is_tested = any(re.match(r"\s*#\s*(el)?if", line) for line in lines)
    return name.isidentifier() and bool(lines) and (name in defined or name.isupper() or is_tested)
