"""msOpGen's -c: the SoC families to build for, and the chip to model."""

import re
from contextlib import suppress
from typing import NamedTuple

from msot_jupyter import Chip, ModelError

_FAMILIES = {
    r"910b(1|2|2c|3|4|4-1)": "910b",
    r"910(a|b|proa|prob|premiuma)": "910",
    r"910_93\d\d": "910_93",
    r"950(dt|pr)": "950",
    r"310p\d(vir\d\d)?": "310p",
    r"310b\d": "310b",
}
_CHIP_OF_FAMILY = {"ascend910_93": "Ascend910_9391"}
_UNIT = re.compile(r"(?:(?:ai|vector)_?core-|(?=ascend))([a-z0-9][a-z0-9_-]{0,39})")


class Targets(NamedTuple):
    families: list[str]
    chip: str


def parse_targets(compute_unit: str | None, notes: list[str]) -> Targets:
    default = Chip().chip_name
    socs = [_soc(unit) for unit in (default if compute_unit is None else compute_unit).split(",")]
    families = list(dict.fromkeys(map(_family, socs)))
    if "ascend910b" in socs:
        notes.append(
            "As in msOpGen, ascend910b names a first-generation chip, of the family ascend910. "
            "For Atlas A2, write -c ai_core-ascend910b1."
        )
    for soc in socs:
        with suppress(ModelError):
            return Targets(families, Chip(_CHIP_OF_FAMILY.get(soc, soc)).chip_name)
    notes.append(f"There is no model of {', '.join(socs)}, so the design project is timed on {default}.")
    return Targets(families, default)


def _soc(unit: str) -> str:
    word = unit.strip().lower()
    if word in ("aicpu", "ai_cpu"):
        raise ValueError(
            "-c aicpu: only AI Core operators are generated; write -c ai_core-ascend910b1 or the like"
        )
    match = _UNIT.fullmatch(word)
    if not match:
        raise ValueError(
            f"-c cannot be {unit!r}; write ai_core-ascend910b1 or the like, with commas between several"
        )
    return f"ascend{match[1]}" if match[1][0].isdigit() else match[1]


def _family(soc: str) -> str:
    known = (family for pattern, family in _FAMILIES.items() if re.fullmatch(f"ascend{pattern}", soc))
    return next((f"ascend{family}" for family in known), soc)
