"""Makes a vector instruction's callable, checks and docstring from its row in the table."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NoReturn

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.dtypes import byte_count
from msot_jupyter.ir.forms import Instruction
from msot_jupyter.ir.instructions import INSTRUCTIONS
from msot_jupyter.ir.signature import READ, READ_IF_WRITTEN, WRITE, Operation, Signature, require_complete
from msot_jupyter.model.issue import issue, operations
from msot_jupyter.model.operand import optional, scalar
from msot_jupyter.model.shape_rules import result_shape
from msot_jupyter.model.spec import Spec, check_dtype, check_shape
from msot_jupyter.model.tensor import Tensor, lengths_of
from msot_jupyter.model.tracing.traced import as_bool, as_int


class Built(partial[tuple[Tensor]]):
    """An instruction with its operands. Calling it issues it, and gives a tuple that holds the result."""

    __slots__ = ()

    def __getitem__(self, index: object) -> NoReturn:
        raise ModelError("an instruction is built, then called; write ...(x, y, z)()[0]")

    def __repr__(self) -> str:
        return "<instruction, not issued until it is called>"


def _rule(
    row: Instruction, option: Any, out: Spec, x: Spec | None, y: Spec | None, z: Spec | None
) -> tuple[Signature, Spec]:
    parameters = row.slot_names
    # Only vector_dup has a number for x. Its output's declaration then gives the dtype.
    dtype = require_complete(x, f"x of {row.name}") if x else out.dtype
    if dtype is None:
        raise ModelError(f'{row.name} of a number needs an output with a dtype, such as Tensor("UB", "FP16")')
    y_use = row.form.y_use if y else 0
    if y_use == READ:
        require_complete(y, f"{parameters[2]} of {row.name}")
    elif y and (y.dtype is None or y.shape is None):
        y_use = 0
    if z:
        require_complete(z, f"{parameters[3]} of {row.name}")
    shape = result_shape(row.result, option, x, y)
    result = out.holding(_output_dtype(row, dtype, option), x.format if x else out.format or "ND", shape)
    is_empty = (x and not x.count) or (y and y_use == READ and not y.count) or (out.window and not out.count)
    signature = Signature(
        row.name,
        row.trace_name,
        row.unit,
        option,
        (result, x, y, z),
        (WRITE | (READ_IF_WRITTEN if row.accumulates else 0), READ if x else 0, y_use, READ if z else 0),
        0 if is_empty else x.count if x and not row.sized_by_output else prod(shape),
        room=None if out.shape is None else byte_count(out.count, out.dtype or str(result.dtype)),
    )
    return signature, result


def _output_dtype(row: Instruction, dtype: str, option: Any) -> str:
    outputs = row.accepted.get(dtype)
    if outputs is None:
        cure = "" if row.name == "vconv" else "; convert with vconv"
        raise ModelError(f"{row.name} takes {one_of(row.dtypes)}, not {dtype}{cure}")
    if row.form.option == "dtype" and option not in outputs:
        cure = f"x is {dtype} already" if option == dtype else "convert in two steps"
        raise ModelError(f"{row.name} turns {dtype} into {one_of(outputs)}, not {option}; {cure}")
    return str(option) if row.form.option == "dtype" else "FP32" if option is True else outputs[0]


def define(name: str) -> Callable[..., Built]:
    row = INSTRUCTIONS[name]
    form, rule = row.form, partial(_rule, row)

    @operations
    def operation(*option: Any) -> Operation:
        return Operation(rule, _checked(form.option, *option), name, row.accumulates)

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
        f"{row.meaning}\n\nTakes {row.takes}. Runs on the vector unit, with its tensors in UB.\n"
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
