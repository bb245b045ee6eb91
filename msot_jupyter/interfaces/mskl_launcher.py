"""msKL's calls that build and launch source, on the Ascend C front end. Build scripts are read, never run."""

import ctypes
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msot_jupyter import ascendc
from msot_jupyter.errors import ModelError
from msot_jupyter.profile import Profile

_HEADING = "// mskl launches "
_GENERATED = re.compile(rf'{_HEADING}(\w+)\n#include "(.*)"\n')
_FLAG = re.compile(r"""(?<![^\s"'=(])-([DI])[ \t]*["']?([^\s"'\\]+)""")
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)=["']?([^\s"']*)["']?\s*$""", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_DEVICE_OPTIONS = ("device_id", "timeout", "repeat")


@dataclass
class KernelInvokeConfig:
    kernel_src_file: str
    kernel_name: str


@dataclass
class Launcher:
    config: KernelInvokeConfig

    def code_gen(self, gen_file: str = "_gen_launch.cpp") -> str:
        """Writes a file that names the kernel and its source, for `compile`. Gives its path."""
        source, file = Path(self.config.kernel_src_file).resolve(), Path(gen_file).absolute()
        if not source.is_file():
            raise FileNotFoundError(f"there is no file {self.config.kernel_src_file}")
        text = f'{_HEADING}{self.config.kernel_name}\n#include "{source}"\n'
        if not _GENERATED.fullmatch(text):
            raise ModelError(f"kernel_name is the name of a function, not {self.config.kernel_name!r}")
        old = file.read_text(errors="replace") if file.exists() else None
        if old is not None and not _GENERATED.fullmatch(old) and not file.name.startswith("_gen"):
            raise FileExistsError(
                f"{gen_file} exists, and code_gen did not write it; choose another gen_file"
            )
        if old != text:
            file.write_text(text)
        return str(file)


class CompiledKernel:
    """`kernel[blockdim](...)` launches it and gives a Profile. A struct is a ctypes.Structure or a dict."""

    def __init__(self, kernel: ascendc.Kernel) -> None:
        self.kernel = kernel

    def __call__(self, *arguments: object, **named: object) -> None:
        self.kernel()  # says how a kernel is launched

    def __getitem__(self, blockdim: int) -> Callable[..., Profile]:
        launch = self.kernel[blockdim]

        def launched(*arguments: Any, **named: Any) -> Profile:
            options = {name: value for name, value in named.items() if name not in _DEVICE_OPTIONS}
            return launch(*map(_plain, arguments), **options)

        return launched


def _plain(value: Any) -> Any:
    if isinstance(value, ctypes.Structure):
        return {name: _plain(getattr(value, name)) for name, *_ in value._fields_}
    if isinstance(value, ctypes.Array):
        return [*map(_plain, value)]
    return value.value if isinstance(value, ctypes._SimpleCData) else value


def compile(  # noqa: A001 - it is called as mskl.compile
    build_script: str, launch_src_file: str, output_bin_path: str = "", use_cache: bool = False
) -> CompiledKernel:
    """The kernel that `code_gen` named. Builds are always cached, and no binary is written."""
    found = _GENERATED.fullmatch(Path(launch_src_file).read_text(errors="replace"))
    if not found:
        raise ModelError(f"{launch_src_file} is not from Launcher(config).code_gen(); call that first")
    return CompiledKernel(getattr(_load(build_script, found[2]), found[1]))


def compile_executable(
    build_script: str, src_file: str, output_bin_path: str = "", use_cache: bool = False
) -> Callable[..., Profile | None]:
    """A function that runs the program with these arguments, and gives its last launch's Profile."""
    module = _load(build_script, src_file)
    return lambda *arguments: next(reversed(module.main(*arguments)), None)


def _load(build_script: str, source: str) -> ascendc.Module:
    """With the script's -D and -I. CANN's own folders are left out, as our headers stand in for them."""
    text = re.sub(r"(?m)^\s*#.*", "", Path(build_script).read_text(errors="replace"))
    known = {**os.environ, "PWD": "."}
    for name, value in _ASSIGNMENT.findall(text):
        known[name] = _VARIABLE.sub(lambda found: known.get(found[1], found[0]), value)
    define, include = {}, []
    for kind, written in _FLAG.findall(text):
        word = _VARIABLE.sub(lambda found: known.get(found[1], found[0]), written)
        if kind == "D" and "$" not in word:
            name, equals, value = word.partition("=")
            define[name] = value if equals else "1"
        elif kind == "I" and "ASCEND" not in written and Path(word).is_dir():
            include.append(word)
    return ascendc.load(source, define, include)
