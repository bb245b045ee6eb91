"""What `import mskl` gives where msKL is not installed. Each name is imported on first use."""

from importlib import import_module
from typing import Any

_MODULES = {
    **dict.fromkeys(["autotune", "autotune_v2"], "msot_jupyter.tuning.decorator"),
    **dict.fromkeys(
        ["KernelInvokeConfig", "Launcher", "compile", "compile_executable"],
        "msot_jupyter.interfaces.mskl_launcher",
    ),
}
__all__ = [*_MODULES, "get_kernel_from_binary", "tiling_func"]


def _takes_a_binary(*_arguments: object, **_named: object) -> None:
    raise NotImplementedError(
        "mskl's tiling_func and get_kernel_from_binary take binaries that are built for a device. Run their "
        "source instead: op = msot_jupyter.ascendc.project(folder), then op.tiling(x, y, z) or op(x, y, z)"
    )


tiling_func = get_kernel_from_binary = _takes_a_binary


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"mskl has no `{name}`; it has {', '.join(__all__)}")
    return getattr(import_module(_MODULES[name]), name)
