"""Compiles Ascend C and runs it here, with no device and no CANN.

module = ascendc.load("add_custom.asc")
profile = module.add_custom[48](x, y, z, x.size)
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msot_jupyter.ascendc.diagnostics import CompileError
    from msot_jupyter.ascendc.host.operator_project import Project
    from msot_jupyter.ascendc.kernel import Kernel
    from msot_jupyter.ascendc.matmul.tiling_calls import matmul_tiling
    from msot_jupyter.ascendc.module import Module

__all__ = ["CompileError", "Kernel", "Module", "Project", "compile", "load", "matmul_tiling", "project"]

# All is imported on first use, since `from msot_jupyter import *` would otherwise take half a second more.
_HOMES = {
    "CompileError": "diagnostics",
    "Kernel": "kernel",
    "Module": "module",
    "Project": "host.operator_project",
    "matmul_tiling": "matmul.tiling_calls",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


def compile(  # noqa: A001 - it is called as ascendc.compile
    text: str, define: Mapping[str, object] = {}, include: Sequence[str | PathLike[str]] = ()
) -> Module:
    """Compile source text. Its `__global__` kernels are the result's attributes.

    `define` and `include` are the compiler's -D and -I.
    """
    from msot_jupyter.ascendc.compiler import Source, build
    from msot_jupyter.ascendc.module import Module

    return Module(build([Source("<ascendc>", text)], define, include))


def load(
    file: str | PathLike[str], define: Mapping[str, object] = {}, include: Sequence[str | PathLike[str]] = ()
) -> Module:
    """As `compile`, for an .asc or .cpp file."""
    from msot_jupyter.ascendc.compiler import build
    from msot_jupyter.ascendc.module import Module

    return Module(build([Path(file)], define, include))


def project(
    folder: str | PathLike[str],
    define: Mapping[str, object] = {},
    include: Sequence[str | PathLike[str]] = (),
    operator: str | None = None,
) -> Project:
    """The operator of an msOpGen project, as a function. `operator` chooses among several."""
    from msot_jupyter.ascendc.host.operator_project import Project

    return Project(folder, define, include, operator)
