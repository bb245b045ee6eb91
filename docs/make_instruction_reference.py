"""Writes instructions.md from the instruction table: python docs/make_instruction_reference.py"""

from pathlib import Path

from msot_jupyter.errors import one_of
from msot_jupyter.ir.forms import RAW
from msot_jupyter.ir.instructions import INSTRUCTIONS, MMAD_DTYPES, ROUNDINGS

HEAD = """# Vector instructions

Generated from the table in `msot_jupyter/ir/instructions.py` by `docs/make_instruction_reference.py`.

All run on the vector unit, with their tensors in UB. [language.md](language.md) says how to call them,
and has `mmad`, loads and flags. Keywords after `*` are needed only when [values are computed](kernels.md).

| Instruction | Computes | Dtypes of x |
| --- | --- | --- |
"""


CONVERSIONS = """
## Rounding modes of `vconv`

Left out, `rounding` is to the nearest, ties to even. `none` is Ascend C's `CAST_NONE`, which rounds so too.

| From | To | `rounding` |
| --- | --- | --- |
"""
MMAD = """
## Dtypes of `mmad`

| x and y | Their sum |
| --- | --- |
"""


def table(rows: list[tuple[str, ...]]) -> str:
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows)


def reference() -> str:
    vector = [
        (f"`{name}({row.form.parameters})`", row.meaning, row.takes)
        for name, row in INSTRUCTIONS.items()
        if row.form is not RAW
    ]
    conversions = [
        (dtype, one_of(to for to in outputs if outputs[to] == modes), ", ".join(modes))
        for dtype, outputs in ROUNDINGS.items()
        for modes in dict.fromkeys(outputs.values())
    ]
    products = [(dtype, sums[0]) for (dtype, _), sums in MMAD_DTYPES.items()]
    return HEAD + table(vector) + CONVERSIONS + table(conversions) + MMAD + table(products)


if __name__ == "__main__":
    Path(__file__).with_name("instructions.md").write_text(reference())
