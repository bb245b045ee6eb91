"""Joins JavaScript modules into the one script that anywidget loads, so that installing needs no Node.

A module's imports must be relative and without `as`, and top-level names must be unique across modules.
"""

import re
from functools import cache
from pathlib import Path

JS_FOLDER = Path(__file__).parent

_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)
# Types in comments are a third of the source, and the script travels with each widget.
_COMMENT_OR_INDENT = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n|^ *//[^\n]*\n|^ +", re.MULTILINE | re.DOTALL)


@cache
def bundle(entry: str) -> str:
    """The module at `entry`, a path inside `views/`, after all that it imports."""
    modules: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in modules:
            source = path.read_text("utf-8")
            for relative in _IMPORT.findall(source):
                add((path.parent / relative).resolve())
            modules[path] = _COMMENT_OR_INDENT.sub("", _EXPORT.sub("", _IMPORT.sub("", source)))

    add((JS_FOLDER / entry).resolve())
    return "".join(modules.values())
