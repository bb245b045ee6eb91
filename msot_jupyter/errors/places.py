"""Places in the user's code: which frames are theirs, and how to name a line."""

import linecache
import os
import sys
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

import numpy as np

_PACKAGE = Path(__file__).parents[1]
# The ready models are written in the public language, so their lines count as a user's.
_READY_MODELS = f"{_PACKAGE / 'ops'}{os.sep}"
# numpy hands arithmetic on a traced index over to us.
_OURS = f"{_PACKAGE}{os.sep}", f"{Path(np.__file__).parent}{os.sep}"


class Place(NamedTuple):
    """One bytecode instruction, which is cheaper to note than a line and more exact."""

    code: CodeType
    offset: int

    @property
    def span(self) -> tuple[int | None, ...]:
        """First line, last line, first column and last column."""
        return _positions(id(self.code), self.code)[self.offset // 2]

    @property
    def line(self) -> int:
        return self.span[0] or self.code.co_firstlineno

    def __str__(self) -> str:
        return describe_line(self.code.co_filename, self.line)


@lru_cache(maxsize=64)
def _positions(_identity: int, code: CodeType) -> list[tuple[int | None, ...]]:
    return list(code.co_positions())


def describe_line(filename: str, line: int) -> str:
    text = linecache.getline(filename, line).strip()
    return f"{file_label(filename)}, line {line}" + (f": {text}" if text else "")


def is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_OURS) and not code.co_filename.startswith(_READY_MODELS)


def is_ready_model(code: CodeType) -> bool:
    return code.co_filename.startswith(_READY_MODELS)


def user_frame(frame: FrameType) -> FrameType:
    while frame.f_back and (is_ours(frame.f_code) or _is_generated(frame)):
        frame = frame.f_back
    return frame


def _is_generated(frame: FrameType) -> bool:
    """Whether it is the `__init__` of one of our dataclasses, which has no file."""
    return frame.f_code.co_filename == "<string>" and frame.f_globals.get("__name__", "").startswith(
        _PACKAGE.name
    )


def user_place() -> Place:
    """Where the user is at fault: for a ready model, that is the call to it."""
    frame = user_frame(sys._getframe(1))
    while frame.f_back and is_ready_model(frame.f_code):
        frame = user_frame(frame.f_back)
    return Place(frame.f_code, frame.f_lasti)


def file_label(filename: str) -> str:
    """What the user calls a file: "Cell In[3]" for a cell, whose real name changes from run to run."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell.compile.format_code_name(filename) if shell else None
    if cell:
        return " ".join(cell)
    if filename.startswith(_READY_MODELS):
        return Path(filename).relative_to(_PACKAGE.parent).as_posix()
    return filename
