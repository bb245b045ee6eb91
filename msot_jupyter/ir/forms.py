"""The columns of the instruction table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from msot_jupyter.errors import one_of
from msot_jupyter.ir.signature import READ

# For each dtype of x, those that the result may have. The first is the default.
Dtypes = Mapping[str, tuple[str, ...]]


class Takes(Enum):
    """What an operand must be if values are computed. Timing asks for none of this."""

    LIKE_X = auto()  # a tensor of x's dtype, which broadcasts to x's shape
    ANY_DTYPE = auto()  # a tensor that broadcasts
    ANY_SHAPE = auto()  # a tensor of x's dtype
    ANY_TENSOR = auto()
    SCALAR = auto()  # a number or a tensor of one element, which is rounded to x's dtype
    SCALE = auto()  # a number, which is rounded to FP32, or a tensor that broadcasts


class Result(Enum):
    """How the elements of the result relate to those of x."""

    ELEMENTWISE = auto()
    REDUCED = auto()  # one for each group along the last axis
    REPEATED = auto()  # several for each
    FILLED = auto()  # there is no x but a number
    GATHERED = auto()  # one for each offset
    GATHERED_BLOCKS = auto()  # 32 bytes for each offset
    COMPACTED = auto()
    TRANSPOSED = auto()
    SORTED = auto()  # a record of a score and its index for each
    MERGED = auto()


class Form(NamedTuple):
    """The operands that several instructions share."""

    parameters: str  # in the Python language
    slots: str  # the expressions that fill the slots OUT, X, Y and Z
    option: str = ""  # the parameter that a Signature's `options` holds
    y_use: int = READ
    y_is: Takes = Takes.LIKE_X
    converts: bool = False  # it has a parameter `dtype`, which the result takes

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """The parameters in order, and the one behind each slot."""
        return re.findall(r"(?<![=\w])\w+", self.parameters), re.findall(r"\w+\b(?!\()", self.slots)


# For instructions that the Python language lacks. `compute(out, x, y, z, options)` writes `out` itself.
RAW = Form("", "out, x, y, z", y_is=Takes.ANY_TENSOR)


@dataclass(frozen=True)
class Instruction:
    name: str
    form: Form
    dtypes: Dtypes  # that the chip has
    meaning: str
    compute: Callable[..., Any]  # on numpy arrays; see arithmetic.py
    result: Result = Result.ELEMENTWISE
    mskpp_dtypes: Dtypes = field(default_factory=dict)  # that only msKPP takes: they run, with a finding
    accumulates: bool = False  # it reads its output
    family: str = ""  # the instruction whose cost it shares
    moves_bits: bool = False  # what the bits mean does not matter to it
    unit: str = "VECTOR"
    number: int | None = None  # of a RAW row: the slot that holds a number if it has no operand

    @cached_property
    def accepted(self) -> Dtypes:
        """The chip's dtypes, then msKPP's."""
        own, more = self.dtypes, self.mskpp_dtypes
        return {x: tuple(dict.fromkeys((*own.get(x, ()), *more.get(x, ())))) for x in {**own, **more}}

    @cached_property
    def slot_names(self) -> list[str]:
        """The parameter behind each of the slots OUT, X, Y and Z that it uses."""
        return self.form.names[1]

    @property
    def trace_name(self) -> str:
        return self.name.upper().replace("_", "")

    @property
    def sized_by_output(self) -> bool:
        """Whether the result's elements set the cost, rather than those of x."""
        return self.result in (Result.REPEATED, Result.FILLED, Result.GATHERED, Result.GATHERED_BLOCKS)

    @property
    def takes(self) -> str:
        """The chip's dtypes, in words."""
        if all(outputs[0] == dtype for dtype, outputs in self.dtypes.items()):
            return one_of(self.dtypes)
        return "; ".join(f"{dtype} to {one_of(outputs)}" for dtype, outputs in self.dtypes.items())
