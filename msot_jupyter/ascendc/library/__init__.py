"""Ascend C's high-level library. Each call is a composition of basic instructions, on a schedule of ours."""

from msot_jupyter.ascendc.library import (  # noqa: F401  Importing a module declares its calls.
    activations,
    filters,
    math_calls,
    norms,
    quantisation,
    rearranging,
    row_reductions,
    softmaxes,
    sorting_calls,
)
