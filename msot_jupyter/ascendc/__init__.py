"""Compiles Ascend C and runs it here, with no device and no CANN.

module = ascendc.load("add_custom.asc")
profile = module.add_custom[48](x, y, z, x.size)
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from msot_jupyter.ascendc.compiler import Source, build
from msot_jupyter.ascendc.diagnostics import CompileError
from msot_jupyter.ascendc.host.operator_project import Project
from msot_jupyter.ascendc.kernel import Kernel
from msot_jupyter.ascendc.matmul.tiling_calls import matmul_tiling
from msot_jupyter.ascendc.module import Module

__all__ = ["CompileError", "Kernel", "Module", "Project", "compile", "load", "matmul_tiling", "project"]


def compile(  # noqa: A001 - it is called as ascendc.compile
    text: str, define: Mapping[str, object] = {}, include: Sequence[str | PathLike[str]] = ()
) -> Module:
    """Compile source text. Its `__global__` kernels are the result's attributes.

    `define` and `include` are the compiler's -D and -I.
    """
    return Module(build([Source("<ascendc>", text)], define, include))


def load(
    file: str | PathLike[str], define: Mapping[str, object] = {}, include: Sequence[str | PathLike[str]] = ()
) -> Module:
    """As `compile`, for an .asc or .cpp file."""
    return Module(build([Path(file)], define, include))


def project(
    folder: str | PathLike[str],
    define: Mapping[str, object] = {},
    include: Sequence[str | PathLike[str]] = (),
    operator: str | None = None,
) -> Project:
    """The operator of an msOpGen project, as a function. `operator` chooses among several."""
    return Project(folder, define, include, operator)
