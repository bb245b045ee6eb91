"""What Ascend C's rows do not say, and the debugger needs to compute its values again."""

from collections.abc import Mapping
from typing import NamedTuple

from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.columns import Index, Mask


class Held(NamedTuple):
    """GM as it was at launch."""

    name: str
    values: Array


class LaunchRecord(NamedTuple):
    begins_call: Mask  # for each row: whether it is the first of its call
    in_repeats: Mask  # whether its first axis is repeats, which run one after another
    stored: Array | None  # the bytes that the scalar unit stored, unless they were too many
    stores: Index  # [2, n]: each row that stored some, and where they start
    held: Mapping[int, Held] = {}  # by allocation, for GM that is neither an argument nor all zeros
    constants: Mapping[int, Held] = {}  # by allocation, for GM that the library filled with no instruction
