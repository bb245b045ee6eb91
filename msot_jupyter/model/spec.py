"""What a tensor is at one moment: its type and the elements that it covers."""

from math import prod
from typing import Any, NamedTuple

from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.core import MEMORIES, UNIT_OF_PATH
from msot_jupyter.hardware.dtypes import BITS, FORMATS, byte_count
from msot_jupyter.ir.limits import MAX_AXES, MAX_ELEMENTS
from msot_jupyter.ir.operand import UNLIMITED, Operand, Shape, Storage, Validity, dense_strides, itemsize

PAST_END = -1  # the length of a slice that asks for elements after the last
_MAX_ON_CHIP = 1 << 31  # elements, as in msKPP


class Declaration(NamedTuple):
    memory: str
    dtype: str | None
    shape: Shape | None
    format: str | None
    validity: Validity
    is_inited: bool
    buffers: int
    is_queue: bool  # it was declared with `buffers=`


def check_dtype(dtype: object) -> str:
    if not isinstance(dtype, str) or dtype not in BITS:
        raise ModelError(f"unknown dtype {dtype!r}; use {one_of(BITS)}")
    return dtype


def check_shape(shape: Shape) -> Shape:
    if min(shape, default=0) < 0:
        raise ModelError(f"a size cannot be negative, as {list(shape)} is")
    if len(shape) > MAX_AXES or max(prod(shape), *shape, 0) > MAX_ELEMENTS:
        raise ModelError(
            f"size {list(shape)} is past the limit of {MAX_ELEMENTS:,} elements on {MAX_AXES} axes"
        )
    return shape


def declaration(
    memory: Any, dtype: Any, format: Any, is_inited: bool, buffers: int | None, *size: int
) -> Declaration:
    if memory == "VEC":
        raise ModelError("memory VEC belongs to a later chip than Atlas A2 and A3; use UB")
    if memory not in MEMORIES:
        raise ModelError(f"unknown memory {memory!r}; use {one_of(MEMORIES)}")
    if format is not None and format not in FORMATS:
        raise ModelError(f"unknown format {format!r}; use {one_of(FORMATS)}")
    if buffers is not None and not 1 <= buffers <= UNLIMITED:
        raise ModelError(f"buffers must be 1 or more, not {buffers}")
    if buffers not in (None, 1) and memory == "GM":
        raise ModelError("only on-chip tensors have buffers; slice a larger GM tensor instead")
    if memory != "GM" and prod(size) >= _MAX_ON_CHIP:
        raise ModelError(f"size {list(size)} is past the limit of {_MAX_ON_CHIP - 1:,} elements in {memory}")
    return Declaration(
        memory,
        None if dtype is None else check_dtype(dtype),
        check_shape(size) if size else None,
        format,
        Validity.VALID if is_inited or memory == "GM" else Validity.UNWRITTEN,
        is_inited,
        buffers or (UNLIMITED if memory == "L0C" else 1),
        buffers is not None and memory != "GM",
    )


class Window(NamedTuple):
    """How a view lies in its tensor. The position of its first element is in the operand's address."""

    strides: Shape  # in elements, for each axis of the view
    frame: Shape | None  # the tensor's shape when it was sliced; None if the view has been reshaped since
    # The view as it was before a result of another width or shape was written over it. It still covers that.
    covers: "Spec | None" = None
    is_adrift: bool = False  # it is a part of such a result, and which part is not recorded
    is_past_end: bool = False  # it is empty because it starts at or after the end of an axis


class Spec:
    """Specs are interned by their Scope, so that they compare and hash by identity."""

    __slots__ = (
        "_operand",
        "bytes",
        "count",
        "declared",
        "dtype",
        "format",
        "memory",
        "rotates",
        "scope",
        "shape",
        "strides",
        "window",
    )

    def __init__(
        self,
        scope: "Scope",
        declared: Declaration,
        dtype: str | None,
        format: str | None,
        shape: Shape | None,
        window: Window | None,
    ) -> None:
        self.scope, self.declared, self.dtype, self.format, self.window = (
            scope,
            declared,
            dtype,
            format,
            window,
        )
        self.shape: Any = shape  # None until a tensor without a size is written
        self.memory = declared.memory
        self.rotates = declared.buffers > 1
        self.count = 0 if shape is None else prod(shape)
        self.bytes = byte_count(self.count, dtype) if dtype else 0
        self._operand: Operand | None = None
        self.strides = window.strides if window else dense_strides(shape or ())

    def __str__(self) -> str:
        return f"{self.memory} {self.dtype} {list(self.shape or ())}"

    @property
    def operand(self) -> Operand:
        """In bytes, as the Program has it. One with no dtype or size yet has no elements."""
        if self._operand is None:
            declared, window = self.declared, self.window
            dtype, shape = (
                self.dtype or "UINT8",
                self.shape if self.dtype and self.shape is not None else (0,),
            )
            covers = window.covers.operand if window and window.covers else None
            whole = (window.frame if window else self.shape) or declared.shape
            if declared.shape and declared.dtype:
                size = byte_count(prod(declared.shape), declared.dtype)
            else:
                size = byte_count(prod(whole or shape), dtype)
            item = itemsize(dtype)
            self._operand = Operand(
                self.memory,
                dtype,
                shape,
                tuple([stride * item for stride in self.strides]) if shape is self.shape else (item,),
                covers.storage
                if covers
                else Storage(size, declared.validity, whole, declared.buffers, declared.is_queue),
                self.format,
                window is not None,
                covers,
                window is not None and window.is_adrift,
            )
        return self._operand

    @property
    def is_contiguous(self) -> bool:
        dense = dense_strides(self.shape)
        return all(
            length == 1 or a == b for length, a, b in zip(self.shape, self.strides, dense, strict=True)
        )

    def as_declared(self) -> "Spec":
        return self.scope.fresh(self.declared)

    def cut(self, *picks: int | None) -> "Spec":
        """A view. `picks` has a length and a step for each axis: step 0 drops it, and None adds one."""
        window = self.window or Window(self.strides, self.shape)
        old = zip(self.shape, window.strides, strict=True)
        new: list[tuple[Any, int]] = []
        for length, step in zip(picks[::2], picks[1::2], strict=True):
            if step is None:
                new.append((1, 0))
                continue
            _, stride = next(old)
            if step:
                new.append((0 if length == PAST_END else length, stride * step if length != 1 else stride))
        new += old
        shape, strides = zip(*new, strict=True) if new else ((), ())
        is_adrift = window.covers is not None and (
            window.is_adrift or prod(shape) < self.count or any(step and step < 0 for step in picks[1::2])
        )
        view = Window(
            strides, window.frame, window.covers, is_adrift, window.is_past_end or PAST_END in picks
        )
        return self.scope.spec(self.declared, self.dtype, self.format, shape, view)

    def reshaped(self, *lengths: int) -> "Spec":
        """A view of the same elements. One length may be -1, for the rest."""
        window, known = self._plain_window("reshape"), prod(length for length in lengths if length != -1)
        shape = tuple(self.count // max(known, 1) if length == -1 else length for length in lengths)
        if lengths.count(-1) > 1 or min(shape) < 0 or prod(shape) != self.count:
            raise ModelError(f"cannot reshape {list(self.shape)} to {list(lengths)}")
        if self.count and not self.is_contiguous:
            raise ModelError(f"cannot reshape a slice with gaps ({self}); load it into a tensor of its own")
        view = window._replace(strides=dense_strides(check_shape(shape)))
        return self.scope.spec(self.declared, self.dtype, self.format, shape, view)

    def viewed(self, dtype: str) -> "Spec":
        """A view of the same bytes. As in numpy, another width changes the length of the last axis."""
        window, shape = self._plain_window("view"), self.shape
        if self.dtype is None:
            raise ModelError("this tensor has no dtype yet; declare it with one, or write it first")
        old, new = BITS[self.dtype], BITS[check_dtype(dtype)]
        if old != new:
            if min(old, new) < 8:
                raise ModelError(f"cannot view {self.dtype} as {dtype}; both must be of whole bytes")
            scaled = [shape[-1] if shape else 1, *window.strides[:-1]]
            if (shape and shape[-1] > 1 and window.strides[-1] != 1) or any(n * old % new for n in scaled):
                raise ModelError(
                    f"cannot view {self} as {dtype}; its last axis must be unbroken, whole elements"
                )
            last, *strides = (n * old // new for n in scaled)
            frame = window.frame and (-(-prod(window.frame) * old // new),)
            window, shape = window._replace(strides=(*strides, 1), frame=frame), (*shape[:-1], last)
        return self.scope.spec(self.declared, dtype, self.format, shape, window)

    def _plain_window(self, method: str) -> Window:
        if self.shape is None:
            raise ModelError("this tensor has no size yet; declare it with one, or write it first")
        if self.window and self.window.covers:
            raise ModelError(f"cannot {method} a result that lies over a slice of another width or shape")
        return self.window or Window(self.strides, self.shape)

    def holding(self, dtype: str, format: str | None, shape: Shape) -> "Spec":
        """This tensor or view once a result has been written over it."""
        window = self.window
        if window is not None:
            resized = self.dtype is not None and BITS[self.dtype] != BITS[dtype]
            if resized or (shape != self.shape and (window.covers or not self.is_contiguous)):
                covers = window.covers or self.scope.spec(
                    self.declared, self.dtype or dtype, format, self.shape, window
                )
                window = Window((0,) * len(shape), None, covers, window.is_adrift)
            elif shape != self.shape:
                window = Window(dense_strides(shape), None)
        return self.scope.spec(self.declared, dtype, format, shape, window)


class Scope:
    """What tensors are within one Chip. It is apart from the Recorder so that a tensor keeps little alive."""

    def __init__(self, parent: "Scope | None" = None) -> None:
        self.parent = parent  # the model that this one continues
        self._specs: dict[tuple[Any, ...], Spec] = {}
        # The code and the offset in it that declared each tensor, in turn.
        self.origins: list[Any] = parent.origins.copy() if parent else []
        # Tensors as they were here, when another Chip took them.
        self.parked: dict[Any, tuple[Any, ...]] = {}
        # set_valid and set_invalid: for each tensor, its address and what was said last.
        self.validity: dict[Any, tuple[Any, Validity]] = parent.validity.copy() if parent else {}
        self.unit_of_path = UNIT_OF_PATH  # with any paths that the open Chip adds
        self.written: Any = None  # once the Chip has ended: whether each tensor was written

    def spec(
        self,
        declared: Declaration,
        dtype: str | None,
        format: str | None,
        shape: Shape | None,
        window: Window | None,
    ) -> Spec:
        key = declared, dtype, format, shape, window
        found = self._specs.get(key)
        if found is None:
            found = self._specs[key] = Spec(self, *key)
        return found

    def fresh(self, declared: Declaration) -> Spec:
        return self.spec(declared, declared.dtype, declared.format, declared.shape, None)

    def own(self, spec: Spec) -> Spec:
        return self.spec(spec.declared, spec.dtype, spec.format, spec.shape, spec.window)
