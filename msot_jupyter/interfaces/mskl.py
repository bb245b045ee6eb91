"""What `import mskl` gives where msKL is not installed: its `autotune`, on models."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name != "autotune":
        raise AttributeError(
            f"mskl.{name} is not available: without a device, mskl has only autotune. "
            "Launch a model with @kernel, and Ascend C with %%ascendc"
        )
    from msot_jupyter.tuning import autotune  # on first use, so that loading the extension is quick

    return autotune
