"""Turns a Signature into a function on arrays, or says why it has no values."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np

from msot_jupyter.execute.layouts import dense, held_type, is_packed, layout_of, pack, unpacked
from msot_jupyter.hardware.casts import cast, limits
from msot_jupyter.hardware.core import UB_BLOCK_BYTES
from msot_jupyter.hardware.dtypes import BITS, FLOATS
from msot_jupyter.ir.arithmetic import Array, matrix_product, scaled
from msot_jupyter.ir.conversion_advice import how_to_match
from msot_jupyter.ir.forms import RAW, Instruction, Takes
from msot_jupyter.ir.instructions import (
    ATOMICS,
    FIXP_SCALES,
    INSTRUCTIONS,
    Padding,
    fractal_operation,
    is_atomic,
)
from msot_jupyter.ir.operand import Operand, Shape
from msot_jupyter.ir.signature import OUT, Signature, X, Y, Z

# Takes the views or numbers in the slots OUT, X, Y and Z, and writes the first.
Action = Callable[[Any, Any, Any, Any], object]
Reader = Callable[[Array], Array]


def copy(out: Array, x: Array, _y: object, _z: object) -> None:
    out[...] = x


def action_of(signature: Signature) -> Action:
    """A ValueError says what is wrong, in words that follow the instruction's name."""
    for spec in filter(None, signature.operands):
        _check_position(spec)
    if operation := fractal_operation(signature):
        return (
            partial(_atomically, signature.options.atomic, operation) if is_atomic(signature) else operation
        )
    if signature.instruction == "load":
        return _load(signature)
    if signature.instruction == "set_value":
        return _storing(signature.operands[OUT], lambda _, number, *__: np.asarray(number))  # type: ignore[arg-type]
    if signature.instruction == "mmad":
        return _mmad(signature)
    return _vector(INSTRUCTIONS[signature.instruction], signature)


def number_slot(signature: Signature) -> tuple[int, str] | None:
    """The slot that holds a number in place of a tensor, if one does, and the dtype that it is rounded to."""
    row = INSTRUCTIONS.get(signature.instruction)
    out, x, y, _ = signature.operands
    if signature.instruction == "set_value" and out:
        return X, out.dtype
    if row is None or out is None:
        return None
    if row.form is RAW:
        return (
            None if row.number is None or signature.operands[row.number] else (row.number, (x or out).dtype)
        )
    if x is None:
        return X, out.dtype
    if y is None and row.form.y_is in (Takes.SCALAR, Takes.SCALE):
        return Y, "FP32" if row.form.y_is is Takes.SCALE else x.dtype
    return None


def as_scalars(numbers: Array, dtype: str) -> Array:
    """Floats are rounded; an integer must fit."""
    held = cast(numbers, dtype)
    if dtype not in FLOATS and (held != numbers).any():
        low, high = limits(dtype)
        wrong = float(numbers[held != numbers][0])
        raise ValueError(f"on {dtype} takes a whole number from {low} to {high}, not {wrong:g}")
    return held


def missing(signature: Signature, slot: int, what: str) -> ValueError:
    name = INSTRUCTIONS[signature.instruction].slot_names[slot]
    return ValueError(f"needs {what} for `{name}` to compute values; timing alone does not")


def _check_position(spec: Operand) -> None:
    if not spec.elements:
        raise ValueError("has an operand with no dtype or size; write it first")
    if spec.is_adrift:
        raise ValueError(
            f"uses part of a result that changed the shape or width of a slice ({spec.footprint}); "
            "write that result to a tensor of its own"
        )
    if is_packed(spec) and dense(held_type(spec), spec.shape).nbytes > layout_of(spec).nbytes:
        raise ValueError(f"puts {spec} in the smaller slice {spec.footprint}; slice more")


def _load(signature: Signature) -> Action:
    out, x, scales, _ = signature.operands
    assert out is not None
    assert x is not None
    options, read_x, dtype = signature.options, _reader(x), out.dtype
    is_scaled = x.memory == "L0C" and dtype in FIXP_SCALES.get(x.dtype, ())
    if is_scaled and not scales and options.scale is None:
        raise ValueError(f"needs a `scale` to turn {x.dtype} into {dtype}; timing alone does not")
    if options.padding:
        return partial(_padded_copy, options.padding)
    is_plain = not (is_scaled or options.transpose or options.atomic or is_packed(x) or is_packed(out))
    if is_plain and out.shape == x.shape:
        return copy

    def moved(old: Array, source: Array, scale: Array, _: None) -> Array:
        values = read_x(source)
        if is_scaled:
            # In NZ the columns take two axes.
            columns = values.shape[1:] if values.ndim > 2 else -1
            values = scaled(values, scale.reshape(columns) if scales else np.array(options.scale), dtype)
        if options.transpose:
            values = values.swapaxes(-1, -2)
        if options.atomic:
            values = ATOMICS[options.atomic](old, cast(values, dtype).reshape(old.shape))
        return values

    return _storing(out, moved, x.elements)


def _atomically(atomic: str, action: Action, out: Array, *inputs: Any) -> None:
    new = np.empty_like(out)
    action(new, *inputs)
    ATOMICS[atomic](out, new, out=out)


def _padded_copy(padding: Padding, out: Array, x: Array, _y: object, _z: object) -> None:
    value = x[..., :1] if padding.bits is None else np.array(padding.bits, f"u{out.itemsize}").view(out.dtype)
    stop = padding.left + x.shape[-1]
    out[..., : padding.left], out[..., padding.left : stop], out[..., stop:] = value, x, value


def _mmad(signature: Signature) -> Action:
    out, x, y, bias = signature.operands
    assert out is not None
    assert x is not None
    assert y is not None
    if len(x.shape) != 2 or len(y.shape) != 2 or x.shape[1] != y.shape[0]:
        raise ValueError(f"multiplies [m, k] by [k, n], not {list(x.shape)} by {list(y.shape)}")
    read_out, read_x, read_y = map(_reader, (out, x, y))
    if bias is None:
        starts = signature.options
        return _storing(
            out,
            lambda sum_, a, b, _: matrix_product(read_x(a), read_y(b), None if starts else read_out(sum_)),
        )
    columns = y.shape[1]
    read_bias = _reader(
        bias, (columns,) if bias.elements == columns else _broadcast(bias.shape, out.shape, "b")
    )
    return _storing(out, lambda _, a, b, c: matrix_product(read_x(a), read_y(b), read_bias(c)))


def _vector(row: Instruction, signature: Signature) -> Action:
    out, x, *_ = signature.operands
    assert out is not None
    compute, names = row.compute, row.slot_names
    if row.form is RAW:
        return lambda *views: compute(*views, signature.options)
    if row.form.option == "fill_shape":
        read = _scalar_reader(x, out.dtype, "x")
        return _storing(out, lambda _, value, *__: np.broadcast_to(read(value), out.shape))
    assert x is not None
    readers = [(X, _reader(x))]
    for slot, takes in [(Y, row.form.y_is), (Z, Takes.ANY_DTYPE)][: len(names) - Y]:
        spec = signature.operands[slot]
        if spec is None and takes not in (Takes.SCALAR, Takes.SCALE):
            raise missing(signature, slot, "a tensor")
        readers.append((slot, _operand_reader(spec, takes, x, names[slot])))
    if row.accumulates:
        readers.append((OUT, _reader(out)))
    elif (
        isinstance(compute, np.ufunc) and all(read is _as_it_is for _, read in readers) and not is_packed(out)
    ):
        if len(readers) == 1:
            return lambda result, a, _y, _z: compute(a, out=result)
        return lambda result, a, b, _z: compute(a, b, out=result)
    options = [out.dtype] * row.form.converts + [signature.options] * bool(row.form.option)
    return _storing(out, lambda *views: compute(*[read(views[slot]) for slot, read in readers], *options))


def _operand_reader(spec: Operand | None, takes: Takes, x: Operand, name: str) -> Reader:
    if spec is None or takes is Takes.SCALAR:
        return _scalar_reader(spec, x.dtype, name)
    if takes in (Takes.LIKE_X, Takes.ANY_SHAPE) and spec.dtype != x.dtype:
        cure = how_to_match(x.dtype, spec.dtype)
        raise ValueError(f"has x in {x.dtype} but {name} in {spec.dtype}; {cure}")
    if takes in (Takes.ANY_SHAPE, Takes.ANY_TENSOR):
        return _reader(spec)
    if is_block_a_row(spec, x) and spec.shape != x.shape[-1:]:
        read, block = _reader(spec, (*x.shape[:-1], -1)), UB_BLOCK_BYTES * 8 // BITS[spec.dtype]
        lanes = np.arange(x.shape[-1]) % block
        return lambda view: read(view).take(lanes, -1)
    return _reader(spec, _broadcast(spec.shape, x.shape, name))


def is_block_a_row(y: Operand, x: Operand) -> bool:
    """Whether y has 32 bytes for each row of x, as vbrcb leaves them, to be repeated along that row."""
    block, rows = UB_BLOCK_BYTES * 8 // BITS[str(y.dtype)], x.shape[:-1]
    shapes = (*rows, block), (prod(rows), block), (prod(rows) * block,)
    return bool(rows) and y.elements != x.elements and y.shape in shapes


def _scalar_reader(spec: Operand | None, dtype: str, name: str) -> Reader:
    if spec is None:
        return _as_it_is
    if spec.elements != 1:
        raise ValueError(f"takes one number for `{name}`, not {spec}; slice out one element")
    read = _reader(spec, ())
    return read if spec.dtype == dtype else lambda view: as_scalars(read(view), dtype)


def _broadcast(shape: Shape, onto: Shape, name: str) -> Shape:
    """The shape in which an operand meets x: element by element, or the one way that it fits."""
    if np.prod(shape) == np.prod(onto):
        return onto
    while len(shape) > len(onto) and shape[0] == 1:
        shape = shape[1:]
    ones = (1,) * (len(onto) - len(shape))
    fits = {
        option
        for option in (ones + shape, shape + ones)
        if len(option) == len(onto) and all(own in (1, full) for own, full in zip(option, onto, strict=True))
    }
    if len(fits) == 1:
        return fits.pop()
    cure = f"write {name}[:, None] for one value a row, or {name}[None, :] for one a column"
    if fits:
        raise ValueError(f"cannot tell which way {list(shape)} lies along {list(onto)}; {cure}")
    raise ValueError(f"cannot spread `{name}` {list(shape)} over {list(onto)}; the result has the shape of x")


def _as_it_is(view: Array) -> Array:
    return view


def _reader(spec: Operand, shape: Shape | None = None) -> Reader:
    read: Reader = partial(unpacked, spec=spec) if is_packed(spec) else _as_it_is
    return read if shape is None or shape == spec.shape else lambda view: read(view).reshape(shape)


def _storing(out: Operand, compute: Callable[..., Array], count: int | None = None) -> Action:
    """Stores what `compute` makes of the four slots: `count` elements, or as many as the output has."""
    dtype, held, shape = out.dtype, held_type(out), out.shape
    packs = is_packed(out) or count not in (None, out.elements)

    def action(view: Array, x: Any, y: Any, z: Any) -> None:
        result = compute(view, x, y, z)
        if result.dtype != held:
            result = cast(result, dtype)
        if packs:
            pack(view, result)
        else:
            view[...] = result.reshape(shape)

    return action
