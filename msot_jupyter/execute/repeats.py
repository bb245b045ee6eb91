"""A vector instruction's repeats run in turn, which shows if one uses what another writes."""

from typing import Any

import numpy as np

from msot_jupyter.execute.actions import Action, action_of
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.signature import Signature


def action_of_one_repeat(signature: Signature) -> Action:
    out, x, y, z = (one and one._replace(shape=(1, *one.shape[1:])) for one in signature.operands)
    return action_of(signature._replace(operands=(out, x, y, z)))


def each_repeat(*operands: Any) -> list[list[Any]]:
    return [[one[at : at + 1] if np.ndim(one) else one for one in operands] for at in range(len(operands[0]))]


def feeds_itself(out: Array, *inputs: Any) -> bool:
    """Whether one repeat may read or overwrite what another writes."""
    low, high = np.lib.array_utils.byte_bounds(out[:1])
    return out.strides[0] < high - low or any(
        np.ndim(one)
        and np.may_share_memory(out, one)
        and (one.ctypes.data, one.strides) != (out.ctypes.data, out.strides)
        for one in inputs
    )
