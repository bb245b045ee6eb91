"""CANN's numbers for dtypes and formats, read from the header that holds them."""

import re
from pathlib import Path
from typing import NamedTuple

_HEADER = (Path(__file__).parent / "include" / "msot_host" / "graph_numbers.h").read_text()


class DataType(NamedTuple):
    name: str  # such as DT_FLOAT16
    number: int
    bits: int

    @property
    def numpy_name(self) -> str:
        own = self.name.removeprefix("DT_").lower()
        return {"float": "float32", "double": "float64", "bf16": "bfloat16"}.get(own, own)

    @property
    def cpp_name(self) -> str:
        """As a kernel's DTYPE_ macros give it."""
        own = self.numpy_name
        others = {"float32": "float", "float16": "half", "float64": "double", "bool": "bool"}
        return (others | {"int4": "AscendC::int4b_t", "complex64": "int64_t"}).get(own, f"{own}_t")


DATA_TYPES = {
    int(number): DataType(name, int(number), int(bits))
    for name, number, bits in re.findall(r"X\((DT_\w+), (\d+), (\d+)\)", _HEADER)
}
FORMATS = {int(number): name for name, number in re.findall(r"X\((FORMAT_\w+), (\d+)\)", _HEADER)}
