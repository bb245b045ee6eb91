"""The parameters of timing="device". All chips share them, and scale them by their own figures.

benchmarks/fit_device.py fits them to published timings of real kernels; docs/timing.md credits those.
"""

from typing import NamedTuple

from msot_jupyter.hardware.chips import ChipSpec

# Read off Huawei's Ascend C best-practice samples.
L2_LINE_BYTES = 512
TRANSFER_ISSUE_CYCLES = 20  # from one transfer of a pipe to the next, however small they are
VECTOR_ISSUE_CYCLES = 22  # to fill and drain the vector pipeline
SAME_LINE_CYCLES = 0.09  # for each other core that reads the same line at the same time
# Read off profiles of small mix kernels: their task outlasts its longest core by so much more than a launch.
MIX_LAUNCH_NS = 1700
# The launch brings the code of so many kinds of instruction: measured kernels with no more show no delay.
PREFETCHED_KINDS = 4
# msOpProf gives the peaks of the paths in 2^30 bytes a second.
GB = 1 << 30


class Parameters(NamedTuple):
    # Launch.
    launch_ns: float = 1110
    launch_ns_per_core: float = 28.4
    in_model_ns_per_core: float = 150  # in a network, each core has lost its page tables too
    fetch_ns_per_kind: float = 494  # and its code, which grows with the kinds of instruction that it runs
    mix_ns_per_core: float = 319  # for cube and vector cores to join up, one after another
    # One transfer between a core and GM.
    hit_latency_ns: float = 189
    miss_latency_ns: float = 245
    write_latency_ns: float = 81.8
    port_efficiency: float = 0.617  # of the path's peak
    row_bytes: float = 19.6  # each row of a strided transfer costs as much as so many more bytes
    row_cycles: float = 3.8  # and takes at least so long
    unaligned_row_cycles: float = 71.5  # for a row that does not start on a 32-byte block
    # Sharing.
    l2_read_bytes_per_cycle: float = 149  # for each cube core with its vector cores
    # L2.
    l2_kept: float = 0.893  # the share of L2 that can be filled before anything is evicted
    l2_dirty: float = 0.304  # and before writes begin to go on to HBM
    in_model_kept: float = 0.505  # in a network, inputs larger than this share of L2 are all gone from it
    # Inside a core.
    broadcast_cycles: float = 5.39  # more for each repeat whose operand is broadcast along rows or columns
    cube_issue_cycles: float = 20.9
    move_issue_cycles: float = 31.6  # for a transfer between two memories of a core


_SHARES = ("port_efficiency", "l2_kept", "l2_dirty", "in_model_kept")
# The least and the greatest value that a chip's description may give.
LIMITS: dict[str, tuple[float, float]] = (
    dict.fromkeys(Parameters._fields, (0, 1e7))
    | dict.fromkeys(_SHARES, (0.01, 1))
    | {"l2_read_bytes_per_cycle": (1, 1e7)}
)


def parameters_of(chip: ChipSpec) -> Parameters:
    return Parameters(**chip.parameters)
