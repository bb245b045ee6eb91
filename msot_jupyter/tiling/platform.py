"""What a tiling needs to know about a chip."""

from dataclasses import dataclass
from typing import Self, TypeAlias

from msot_jupyter.chip import Chip
from msot_jupyter.hardware.chips import ChipSpec, find_chip

# None is the chip that `Chip()` would open here, such as that of `%%kpp --chip`.
AnyChip: TypeAlias = str | ChipSpec | Chip | None


def chip_spec(chip: AnyChip) -> ChipSpec:
    chip = Chip() if chip is None else chip
    return chip.settings.chip if isinstance(chip, Chip) else find_chip(chip)


def get_ub_block_size() -> int:
    """The bytes of one block of UB, which is the unit of its alignment."""
    return 32


def get_vreg_size() -> int:
    """The bytes of a vector register, which is what one repeat of a vector instruction handles."""
    return 256


def _memories(spec: ChipSpec) -> dict[str, int]:
    return {f"{memory.lower()}_size": spec.capacity[memory] for memory in ("UB", "L1", "L0A", "L0B", "L0C")}


@dataclass
class AiCoreParams:
    """One core's memories in bytes; `num_blocks` counts the vector cores and `aic_num` the cube cores."""

    ub_size: int = 0
    num_blocks: int = 0
    aic_num: int = 0
    l1_size: int = 0
    l0a_size: int = 0
    l0b_size: int = 0
    l0c_size: int = 0

    @classmethod
    def from_chip(cls, chip: AnyChip = None) -> Self:
        spec = chip_spec(chip)
        return cls(num_blocks=spec.vector_cores, aic_num=spec.cube_cores, **_memories(spec))


@dataclass
class CompileInfoCommon:
    """A chip's cores, and its memories in bytes. `core_num` counts the vector cores."""

    aiv_num: int
    aic_num: int
    ub_size: int
    l1_size: int
    l0a_size: int
    l0b_size: int
    l0c_size: int
    l2_cache_size: int
    core_num: int
    soc_version: str

    @classmethod
    def from_chip(cls, chip: AnyChip = None) -> Self:
        spec = chip_spec(chip)
        return cls(
            aiv_num=spec.vector_cores,
            aic_num=spec.cube_cores,
            l2_cache_size=spec.l2_bytes,
            core_num=spec.vector_cores,
            soc_version=spec.name,
            **_memories(spec),
        )


def is_regbase_soc_version(chip: AnyChip = None) -> bool:
    """Whether the chip's vector unit works on registers, as on Ascend 950 and not on Atlas A2 or A3."""
    name = chip if isinstance(chip, str) else chip_spec(chip).name
    if name.lower().removeprefix("ascend").startswith(("950", "910_95")):
        return True
    chip_spec(chip)  # refuses a name that it does not know
    return False
