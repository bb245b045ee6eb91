"""The parameters of timing="device". All chips share them, and scale them by their own figures.

benchmarks/fit_device.py fits them to published timings of real kernels; docs/timing.md credits those.
"""

from typing import NamedTuple

from msot_jupyter.hardware.chips import ChipSpec

# From Huawei's Ascend C best-practice samples.
L2_LINE_BYTES = 512
TRANSFER_ISSUE_CYCLES = 20  # from one transfer of a pipe to the next, however small they are
VECTOR_ISSUE_CYCLES = 22  # to fill and drain the vector pipeline
# msOpProf gives the peaks of the paths in 2^30 bytes a second.
GB = 1 << 30


class Parameters(NamedTuple):
    # Launch.
    launch_ns: float = 900
    launch_ns_per_core: float = 30
    cold_code_ns: float = 400  # fetching the kernel's code, unless the cache is warm
    # One transfer between a core and GM.
    hit_latency_ns: float = 120
    miss_latency_ns: float = 250
    port_efficiency: float = 0.75  # of the path's peak
    miss_gb_per_s: float = 100  # what the requests that one core keeps in flight can draw from HBM
    row_bytes: float = 32  # each row of a strided transfer costs as much as so many more bytes
    unaligned_row_cycles: float = 60  # for a row that does not start on a 32-byte block
    # Sharing.
    hbm_efficiency: float = 0.82  # of the chip's peak
    l2_read_bytes_per_cycle: float = 128  # for each cube core with its vector cores
    knee: float = 3  # the higher, the later transfers feel one another as a path fills
    # L2.
    l2_kept: float = 0.4  # the share of L2 that can be filled before anything is evicted
    in_model_kept: float = 0.3  # in a network, inputs larger than this share of L2 are all gone from it
    # Inside a core.
    cube_issue_cycles: float = 20
    move_issue_cycles: float = 30  # for a transfer between two memories of a core


_SHARES = ("port_efficiency", "hbm_efficiency", "l2_kept", "in_model_kept")
_RATES = ("miss_gb_per_s", "l2_read_bytes_per_cycle")
# The least and the greatest value that a chip's description may give.
LIMITS: dict[str, tuple[float, float]] = (
    dict.fromkeys(Parameters._fields, (0, 1e7))
    | dict.fromkeys(_SHARES, (0.01, 1))
    | dict.fromkeys(_RATES, (1, 1e7))
    | {"knee": (1, 16)}
)


def parameters_of(chip: ChipSpec) -> Parameters:
    return Parameters(**chip.parameters)
