"""Writes instructions.md from the instruction table: python docs/make_instruction_reference.py"""

from pathlib import Path

from msot_jupyter.ir.instructions import INSTRUCTIONS

HEAD = """# Vector instructions

Generated from the table in `msot_jupyter/ir/instructions.py` by `docs/make_instruction_reference.py`.

All run on the vector unit, with their tensors in UB. [language.md](language.md) says how to call them,
and has `mmad`, loads and flags. Keywords after `*` are needed only when [values are computed](kernels.md).

| Instruction | Computes | Dtypes of x |
| --- | --- | --- |
"""


def reference() -> str:
    rows = [
        (f"`{name}({row.form.parameters})`", row.meaning, row.takes) for name, row in INSTRUCTIONS.items()
    ]
    return HEAD + "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows
    )


if __name__ == "__main__":
    Path(__file__).with_name("instructions.md").write_text(reference())
