"""The tiling helpers of CANN's opbase, in snake case. Failures raise."""

from msot_jupyter.tiling.arithmetic import (
    SplitResult,
    calc_tsch_block_dim,
    ceil_align,
    ceil_div,
    ensure_not_scalar,
    floor_align,
    floor_div,
    last_pow2,
    split_into_equal_by_factor,
    split_into_equal_by_parts,
)
from msot_jupyter.tiling.platform import AiCoreParams, CompileInfoCommon, get_ub_block_size, get_vreg_size

__all__ = [
    "AiCoreParams",
    "CompileInfoCommon",
    "SplitResult",
    "calc_tsch_block_dim",
    "ceil_align",
    "ceil_div",
    "ensure_not_scalar",
    "floor_align",
    "floor_div",
    "get_ub_block_size",
    "get_vreg_size",
    "last_pow2",
    "split_into_equal_by_factor",
    "split_into_equal_by_parts",
]
