"""The tiling helpers of CANN's opbase, in snake case. Failures raise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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
from msot_jupyter.tiling.base import NotCapableError, TilingBaseClass, do_tiling
from msot_jupyter.tiling.context import TensorDesc, TilingContext, get_shape_debug_str, get_tensor_debug_str
from msot_jupyter.tiling.murmur import murmur_hash
from msot_jupyter.tiling.platform import (
    AiCoreParams,
    CompileInfoCommon,
    get_ub_block_size,
    get_vreg_size,
    is_regbase_soc_version,
)

if TYPE_CHECKING:
    from ml_dtypes import bfloat16

    from msot_jupyter.tiling.fp16 import fp16_t
    from msot_jupyter.tiling.registers import (
        CastTrait,
        cast_trait_b16_to_b32,
        cast_trait_b16_to_int8,
        cast_trait_b32_to_b16,
        cast_trait_b32_to_int16,
        cast_trait_b32_to_int32,
        load_one_tensor_for_dtype_t,
        load_unalign_one_tensor,
        store_one_tensor_for_dtype_t,
        store_unalign_one_tensor,
    )

__all__ = [
    "AiCoreParams",
    "CastTrait",
    "CompileInfoCommon",
    "NotCapableError",
    "SplitResult",
    "TensorDesc",
    "TilingBaseClass",
    "TilingContext",
    "bfloat16",
    "calc_tsch_block_dim",
    "cast_trait_b16_to_b32",
    "cast_trait_b16_to_int8",
    "cast_trait_b32_to_b16",
    "cast_trait_b32_to_int16",
    "cast_trait_b32_to_int32",
    "ceil_align",
    "ceil_div",
    "do_tiling",
    "ensure_not_scalar",
    "floor_align",
    "floor_div",
    "fp16_t",
    "get_shape_debug_str",
    "get_tensor_debug_str",
    "get_ub_block_size",
    "get_vreg_size",
    "is_regbase_soc_version",
    "last_pow2",
    "load_one_tensor_for_dtype_t",
    "load_unalign_one_tensor",
    "murmur_hash",
    "split_into_equal_by_factor",
    "split_into_equal_by_parts",
    "store_one_tensor_for_dtype_t",
    "store_unalign_one_tensor",
]


def __getattr__(name: str) -> Any:
    """The conversions are imported on first use, since ml_dtypes takes longer to load than all the rest."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"bfloat16": "ml_dtypes", "fp16_t": f"{__name__}.fp16"}
    return getattr(import_module(homes.get(name, f"{__name__}.registers")), name)


def __dir__() -> list[str]:
    return __all__
