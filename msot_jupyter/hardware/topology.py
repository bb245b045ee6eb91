"""The kinds of core that a chip has, and what is inside each.

Those of Atlas A2 and A3 are from the Ascend C API reference.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class CoreKind:
    """Pipes go by the names of their units, such as MTE2 and VECTOR."""

    prefix: str  # of its cores' names
    pipes: tuple[str, ...]
    memories: tuple[str, ...]  # its own; every core reaches GM
    paths: Mapping[str, str]  # the pipe that copies along each
    flags: Mapping[str, tuple[str, ...]]  # the pipes that each pipe can set a flag for


A2_CORES = {
    "vector": CoreKind(
        "AIV",
        ("SCALAR", "MTE2", "VECTOR", "MTE3"),
        ("UB",),
        {"GM_TO_UB": "MTE2", "UB_TO_GM": "MTE3", "UB_TO_UB": "VECTOR"},
        {
            "SCALAR": ("VECTOR", "MTE2", "MTE3"),
            "VECTOR": ("SCALAR", "MTE2", "MTE3"),
            "MTE2": ("SCALAR", "VECTOR", "MTE3"),
            "MTE3": ("SCALAR", "VECTOR", "MTE2"),
        },
    ),
    "cube": CoreKind(
        "AIC",
        ("SCALAR", "MTE1", "CUBE", "FIXP", "MTE2", "MTE3"),
        ("L1", "L0A", "L0B", "L0C", "FB", "BT"),
        {
            "GM_TO_L1": "MTE2",
            "GM_TO_L0A": "MTE2",
            "GM_TO_L0B": "MTE2",
            "L1_TO_L0A": "MTE1",
            "L1_TO_L0B": "MTE1",
            "L1_TO_BT": "MTE1",
            "L1_TO_GM": "MTE3",
            "L0C_TO_GM": "FIXP",
            "L0C_TO_L1": "FIXP",
            "L1_TO_FB": "FIXP",
        },
        {
            # The reference lists no flag of a cube core's scalar unit, but its samples use these.
            "SCALAR": ("MTE2", "MTE3"),
            "CUBE": ("MTE1", "MTE2", "FIXP"),
            "MTE1": ("CUBE", "MTE2", "MTE3", "FIXP"),
            "MTE2": ("SCALAR", "CUBE", "MTE1", "MTE3", "FIXP"),
            "MTE3": ("SCALAR", "MTE1", "MTE2", "FIXP"),
            "FIXP": ("CUBE", "MTE1", "MTE2", "MTE3"),
        },
    ),
}

A2_LIMITS = {
    "event_ids": 8,  # between two pipes of a core
    "cross_core_ids": 16,
    "cross_core_count": 15,  # a flag between cores is a counter, which holds so many sets
    "mmad_size": 4095,  # the largest m, n and k
}
