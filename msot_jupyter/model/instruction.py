"""Makes a vector instruction's callable, checks and docstring from its row in the table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple, NoReturn

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.dtypes import byte_count
from msot_jupyter.ir.signature import READ, READ_IF_WRITTEN, WRITE, Operation, Signature, require_complete
from msot_jupyter.model.issue import issue, operations
from msot_jupyter.model.operand import optional, scalar
from msot_jupyter.model.spec import Shape, Spec, check_dtype, check_shape
from msot_jupyter.model.tensor import Tensor, lengths_of
from msot_jupyter.model.tracing.traced import as_bool, as_int


class Built(partial[tuple[Tensor]]):
    """An instruction with its operands. Calling it issues it, and gives a tuple that holds the result."""

    __slots__ = ()

    def __getitem__(self, index: object) -> NoReturn:
        raise ModelError("an instruction is built, then called; write ...(x, y, z)()[0]")

    def __repr__(self) -> str:
        return "<instruction, not issued until it is called>"


class Takes(Enum):
    """What an operand must be if values are computed. Timing asks for none of this."""

    LIKE_X = auto()  # a tensor of x's dtype, which broadcasts to x's shape
    ANY_DTYPE = auto()  # a tensor that broadcasts
    ANY_SHAPE = auto()  # a tensor of x's dtype
    ANY_TENSOR = auto()
    SCALAR = auto()  # a number or a tensor of one element, which is rounded to x's dtype
    SCALE = auto()  # a number, which is rounded to FP32, or a tensor that broadcasts


class Form(NamedTuple):
    """A signature that several instructions share."""

    parameters: str
    slots: str  # the expressions that fill the slots OUT, X, Y and Z
    option: str = ""  # the parameter that is neither a tensor nor a scalar
    y_use: int = READ
    y_is: Takes = Takes.LIKE_X

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """The parameters in order, and the one behind each slot."""
        return re.findall(r"(?<![=\w])\w+", self.parameters), re.findall(r"\w+\b(?!\()", self.slots)


ShapeRule = Callable[[Shape, Any], Shape]


def same_shape(shape: Shape, _: object) -> Shape:
    return shape


@dataclass(frozen=True)
class Instruction:
    name: str
    form: Form
    dtypes: Mapping[str, tuple[str, ...]]  # for each input dtype, the outputs; the first is the default
    meaning: str
    compute: Callable[..., Any]  # on numpy arrays; see arithmetic.py
    shape: ShapeRule = same_shape  # of the result, from the shape of x and the option
    shape_by_y: Callable[[Spec, Spec], Shape] | None = None  # instead, where y is given
    accumulates: bool = False  # it reads its output
    sized_by_output: bool = False  # the result's elements set the cost, rather than those of x
    family: str = ""  # the instruction whose cost it shares

    @property
    def takes(self) -> str:
        if all(outputs[0] == dtype for dtype, outputs in self.dtypes.items()):
            return one_of(self.dtypes)
        return "; ".join(f"{dtype} to {one_of(outputs)}" for dtype, outputs in self.dtypes.items())

    @cached_property
    def _slot_names(self) -> list[str]:
        return self.form.names[1]

    def rule(
        self, option: Any, out: Spec, x: Spec | None, y: Spec | None, z: Spec | None
    ) -> tuple[Signature, Spec]:
        parameters = self._slot_names
        # Only vector_dup has a number for x. Its output's declaration then gives the dtype.
        dtype = require_complete(x, f"x of {self.name}") if x else out.dtype
        if dtype is None:
            raise ModelError(
                f'{self.name} of a number needs an output with a dtype, such as Tensor("UB", "FP16")'
            )
        y_use = self.form.y_use if y else 0
        if y_use == READ:
            require_complete(y, f"{parameters[2]} of {self.name}")
        elif y and (y.dtype is None or y.shape is None):
            y_use = 0
        if z:
            require_complete(z, f"{parameters[3]} of {self.name}")
        shape = self.shape(x.shape if x else (), option)
        if self.shape_by_y and x and y:
            shape = self.shape_by_y(x, y)
        result = out.holding(self._output_dtype(dtype, option), x.format if x else out.format or "ND", shape)
        is_empty = (
            (x and not x.count) or (y and y_use == READ and not y.count) or (out.window and not out.count)
        )
        signature = Signature(
            self.name,
            self.name.upper().replace("_", ""),
            "VECTOR",
            option,
            (result, x, y, z),
            (WRITE | (READ_IF_WRITTEN if self.accumulates else 0), READ if x else 0, y_use, READ if z else 0),
            0 if is_empty else x.count if x and not self.sized_by_output else prod(shape),
            room=None if out.shape is None else byte_count(out.count, out.dtype or str(result.dtype)),
        )
        return signature, result

    def _output_dtype(self, dtype: str, option: Any) -> str:
        outputs = self.dtypes.get(dtype)
        if outputs is None:
            cure = "" if self.name == "vconv" else "; convert with vconv"
            raise ModelError(f"{self.name} takes {one_of(self.dtypes)}, not {dtype}{cure}")
        if self.form.option == "dtype" and option not in outputs:
            cure = f"x is {dtype} already" if option == dtype else "convert in two steps"
            raise ModelError(f"{self.name} turns {dtype} into {one_of(outputs)}, not {option}; {cure}")
        return str(option) if self.form.option == "dtype" else "FP32" if option is True else outputs[0]


INSTRUCTIONS: dict[str, Instruction] = {}


def define(
    name: str,
    form: Form,
    dtypes: Mapping[str, tuple[str, ...]],
    meaning: str,
    compute: Callable[..., Any],
    **more: Any,
) -> Callable[..., Built]:
    row = INSTRUCTIONS[name] = Instruction(name, form, dtypes, meaning, compute, **more)

    @operations
    def operation(*option: Any) -> Operation:
        return Operation(row.rule, _checked(form.option, *option), name, row.accumulates)

    chosen = {"": "plain", "fill_shape": "operation(*lengths_of(fill_shape))"}.get(
        form.option, f"operation({form.option})"
    )
    names = {"Built": Built, "issue": issue, "scalar": scalar, "optional": optional, "lengths_of": lengths_of}
    names |= {
        "operation": operation,
        "plain": None if form.option else operation(),
        "__name__": "msot_jupyter",
    }
    # Generated, as namedtuple's methods are, to have msKPP's parameter names at a plain function's speed.
    source = f"def {name}({form.parameters}): return Built(issue, {chosen}, {form.slots})"
    exec(compile(source, __file__, "exec"), names)
    function: Any = names[name]
    function.__doc__ = (
        f"{meaning}\n\nTakes {row.takes}. Runs on the vector unit, with its tensors in UB.\n"
        f"Build it, then call it: `result = {name}(...)()[0]`."
    )
    return function  # type: ignore[no-any-return]


def _checked(name: str, *option: Any) -> Any:
    if name == "fill_shape":
        return check_shape(tuple(lengths_of(option)))  # type: ignore[arg-type]
    if name == "dtype":
        return check_dtype(*option)
    if name == "if_mix":
        return as_bool(option[0], name)
    if name and as_int(option[0], name) < 0:
        raise ModelError(f"{name} cannot be negative, as {option[0]} is")
    return int(option[0]) if name else None
