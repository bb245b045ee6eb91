"""The tiling, as host code and as Python ask for it."""

from typing import TYPE_CHECKING, Any

from msot_jupyter.ascendc.bridge import answers
from msot_jupyter.ascendc.matmul.tiling import FIELDS, Problem, UntileableError, choose

if TYPE_CHECKING:
    from msot_jupyter.ascendc.device import Device

_KERNEL_HEADERS = """lib/matmul_intf.h lib/matmul/matmul_intf.h lib/matmul/matmul.h lib/matrix/matmul/matmul.h
    lib/matmul/matmul_client.h lib/matmul/tiling.h lib/matmul/matmul_config.h adv_api/matmul/matmul.h
    adv_api/matmul/matmul_intf.h adv_api/matmul_intf.h"""
_HOST_HEADERS = """lib/matmul/matmul_tiling.h lib/matmul/bmm_tiling.h lib/matmul/matmul_tiling_base.h
    lib/matmul/matmul_tilingdata.h tiling/matmul/matmul_tiling.h tiling/matmul/bmm_tiling.h
    adv_api/matmul/matmul_tiling.h adv_api/matmul/bmm_tiling.h"""

MATMUL_HEADERS = {
    **dict.fromkeys(_KERNEL_HEADERS.split(), '#include "msot/matmul.h"\n'),
    **dict.fromkeys(_HOST_HEADERS.split(), '#include "msot/matmul_tiling.h"\n'),
    "msot/cube_tiling_fields.h": "#define MSOT_CUBE_TILING(W, F) "
    + " ".join(f"MSOT_TILING_FIELD(int32_t, {name})" for name in FIELDS)
    + "\n",
}


@answers("matmul_tiling")
def fill_tiling(device: "Device", asked: Any, tiling: Any) -> int:
    """`asked` is a Request of matmul_tiling.h, and `tiling` has an Output for each field."""
    chip = device.settings.chip
    given: dict[str, Any] = {
        name: tuple(max(size, 0) for size in value) if isinstance(value, list) else value
        for name, value in vars(asked).items()
    }
    limits = zip(("L1", "L0C", "UB", "BT"), given.pop("room"), strict=True)
    capacity = {**chip.capacity, **{name: min(size, chip.capacity[name]) for name, size in limits if size}}
    try:
        chosen = choose(Problem(capacity=capacity, in_pairs=asked.cores > chip.cube_cores, **given))
    except UntileableError as error:
        device.write(f"MatmulApi Tiling fails: {error}\n")
        return -1
    for name, value in chosen.items():
        getattr(tiling, name).set(value)
    return 0
