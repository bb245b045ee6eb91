"""How a Program is simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.ir.columns import Index

CACHE_STATES = ("cold", "warm", "in_model", "bypass")
CHOICES = {"timing": ("device", "mskpp"), "sync": ("auto", "manual", "compiled"), "cache": CACHE_STATES}


def split_cache(cache: object) -> tuple[str, dict[str, str]]:
    """From {"*": "in_model", "w": "cold"} or "in_model,w=cold": most tensors' state, and the others'."""
    if isinstance(cache, str):
        parts = [part.rpartition("=") for part in cache.split(",")]
        cache = {name.strip() or "*": state.strip() for name, _, state in parts}
        if len(cache) < len(parts):
            raise ModelError('cache gives a tensor two states; write it as in "in_model,w=cold"')
    states: dict[str, Any] = dict(cache) if isinstance(cache, Mapping) else {"*": cache}
    for name, state in states.items():
        if not isinstance(name, str):
            raise ModelError('the keys of cache are the names of tensors, as in {"w": "cold"}')
        if not isinstance(state, str) or state not in CACHE_STATES:
            raise ModelError(f"cache is {one_of(map(repr, CACHE_STATES))}, not {state!r}")
    return states.pop("*", "cold"), states


@dataclass(frozen=True, eq=False)
class Settings:
    chip: ChipSpec
    timing: str = "device"
    sync: str = "auto"
    cache: str = "cold"  # it may be given as `split_cache` takes it, and then fills in `cache_of`
    cache_of: Mapping[str, str] = field(default_factory=dict)  # the tensors that differ, by name
    arguments: Sequence[tuple[str, int]] = ()  # the name and the allocation of each tensor given to a kernel
    hit_ratio: float | None = None  # overrides `cache`
    # A what-if: the buffers of each tensor, or 0 for as declared.
    buffers: Index | None = None

    def __post_init__(self) -> None:
        cache, cache_of = split_cache(self.cache)
        object.__setattr__(self, "cache", cache)
        object.__setattr__(self, "cache_of", {**self.cache_of, **cache_of})
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ModelError(f"{name} is {one_of(map(repr, choices))}, not {getattr(self, name)!r}")
        ratio = self.hit_ratio
        if ratio is not None and (
            isinstance(ratio, bool) or not isinstance(ratio, Real) or not 0 <= ratio <= 1
        ):
            raise ModelError(f"the cache hit ratio is a number from 0 to 1, not {ratio!r}")
