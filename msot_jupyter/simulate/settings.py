"""How a Program is simulated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.ir.columns import Index

CHOICES = {
    "timing": ("device", "mskpp"),
    "sync": ("auto", "manual", "compiled"),
    "cache": ("cold", "warm", "in_model"),
}


@dataclass(frozen=True, eq=False)
class Settings:
    chip: ChipSpec
    timing: str = "device"
    sync: str = "auto"
    cache: str = "cold"
    hit_ratio: float | None = None  # overrides `cache`
    # What-ifs: how many times faster some units are, and the buffers of each tensor (0 for as declared).
    faster: Mapping[str, float] = field(default_factory=dict)
    buffers: Index | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ModelError(f"{name} is {one_of(map(repr, choices))}, not {getattr(self, name)!r}")
        ratio = self.hit_ratio
        if ratio is not None and (
            isinstance(ratio, bool) or not isinstance(ratio, Real) or not 0 <= ratio <= 1
        ):
            raise ModelError(f"the cache hit ratio is a number from 0 to 1, not {ratio!r}")
