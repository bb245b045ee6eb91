"""Computes rows one by one as a model issues them, for a kernel that reads its own data as it goes."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from msot_jupyter.execute.actions import Action, action_of, as_scalars, missing, number_slot
from msot_jupyter.execute.checks import refuse_too_large
from msot_jupyter.execute.layouts import is_packed, layout_of, unpacked
from msot_jupyter.execute.plan import UNWRITTEN_BYTE
from msot_jupyter.ir.arithmetic import Array
from msot_jupyter.ir.limits import OFFSET_BITS, OFFSET_MASK
from msot_jupyter.ir.operand import Operand, Validity
from msot_jupyter.ir.signature import NO_NUMBER, OUT, WRITE, Signature

_MAX_BUFFERS = 64  # of a tensor that gets a new one for every sum


class _Allocation:
    """Its buffers, which take turns as ir/buffers.py works out for a whole Program."""

    def __init__(self, count: int, fill: int, *, has_values: bool) -> None:
        self.count, self.fill, self.has_values = count, fill, has_values
        self.buffers: dict[int, Array] = {}
        self.moves: list[int] = []  # the rows that moved it on to its next buffer
        self.held = np.zeros(0, bool)  # the bytes of the newest buffer that have been written


class InOrder:
    def __init__(self, arrays: Mapping[int, Array]) -> None:
        """`arrays` has the values of the launch's arguments, by allocation. They are left as they are."""
        self._arrays = arrays
        self._allocations: dict[tuple[int, int], _Allocation] = {}
        self._actions: dict[int, Action] = {}
        self._bytes = 0

    def run(self, row: int, signature: Signature, core: int, addresses: Sequence[int], pins: Any) -> Any:
        """Gives the element that a get_value reads, or None if it has no value.

        `pins` has, by row and slot, the row before which an operand's buffer was the newest.
        A ValueError says what is wrong, in words that follow the instruction's name.
        """
        views: list[Any] = [None] * 4
        found = {
            slot: self._allocation(operand, addresses[slot] >> OFFSET_BITS, core)
            for slot, operand in enumerate(signature.operands)
            if operand
        }
        inputs = [one for slot, one in found.items() if slot != OUT or signature.uses[OUT] != WRITE]
        for slot, allocation in sorted(found.items(), reverse=True):
            operand: Any = signature.operands[slot]
            offset, before = addresses[slot] & OFFSET_MASK, pins.get((row, slot))
            if slot == OUT and allocation.count > 1 and before is None:
                self._note_write(allocation, operand, offset, row, may_move=allocation not in inputs)
            turn = len(allocation.moves) if before is None else bisect_left(allocation.moves, before)
            views[slot] = self._view(allocation, turn % allocation.count, operand, offset)
        has_values = all(one.has_values for one in inputs)
        if OUT not in found:
            operand = signature.operands[1]
            return (
                (unpacked(views[1], operand) if is_packed(operand) else views[1]).item()
                if has_values
                else None
            )
        if number := number_slot(signature):
            if addresses[number[0]] == NO_NUMBER:
                raise missing(signature, number[0], "a number")
            views[number[0]] = as_scalars(np.array([addresses[number[0]]]).view(np.float64), number[1])[0]
        if id(signature) not in self._actions:
            self._actions[id(signature)] = action_of(signature)
        found[OUT].has_values = has_values
        if has_values:
            self._actions[id(signature)](*views)
        return None

    def _allocation(self, operand: Operand, number: int, core: int) -> _Allocation:
        key = number, -1 if operand.memory == "GM" else core
        if key not in self._allocations:
            is_zeros = operand.memory != "GM" and operand.storage.validity == Validity.VALID
            self._allocations[key] = allocation = _Allocation(
                min(operand.storage.buffers, _MAX_BUFFERS),
                0 if is_zeros else UNWRITTEN_BYTE,
                has_values=is_zeros or number in self._arrays,
            )
            if number in self._arrays:
                allocation.buffers[0] = self._arrays[number].reshape(-1).view(np.uint8).copy()
        return self._allocations[key]

    def _view(self, allocation: _Allocation, buffer: int, operand: Operand, offset: int) -> Array:
        layout = layout_of(operand)
        memory = allocation.buffers.get(buffer, np.empty(0, np.uint8))
        if len(memory) < offset + layout.reach:
            more = max(offset + layout.reach, operand.storage.size) - len(memory)
            self._bytes += more
            refuse_too_large(self._bytes)
            memory = allocation.buffers[buffer] = np.append(memory, np.full(more, allocation.fill, np.uint8))
        return np.ndarray(layout.shape, layout.dtype, memory, offset, layout.strides)

    def _note_write(
        self, allocation: _Allocation, operand: Operand, offset: int, row: int, *, may_move: bool
    ) -> None:
        layout = layout_of(operand)
        if (more := offset + layout.reach - len(allocation.held)) > 0:
            allocation.held = np.append(allocation.held, np.zeros(more, bool))
        shape, strides = (*layout.shape, layout.dtype.itemsize), (*layout.strides, 1)
        written: Array = np.ndarray(shape, bool, allocation.held, offset, strides)
        if may_move and written.any():
            allocation.moves.append(row)
            allocation.held[:] = False
        written[...] = True
