"""A Program as a list of steps on views of memory, in the order of their effects.

An instruction reads its inputs when it starts, and writes its output when it ends. So it is one step, at
its end. Only if one of its input buffers is written meanwhile does a step at its start copy that input aside.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from msot_jupyter.model.errors import ModelError
from msot_jupyter.model.limits import OFFSET_BITS, OFFSET_MASK
from msot_jupyter.model.operand import NO_NUMBER
from msot_jupyter.model.program import Program
from msot_jupyter.model.signature import OUT, WRITE, X
from msot_jupyter.model.spec import Validity
from msot_jupyter.simulate.columns import Index, Mask, run_starts, sorted_order
from msot_jupyter.simulate.schedule import NEVER
from msot_jupyter.simulate.simulation import Simulation
from msot_jupyter.simulate.values.actions import Action, action_of, as_scalars, copy, missing, number_slot
from msot_jupyter.simulate.values.buffers import NO_BUFFER, aligned, allocate, buffers_used
from msot_jupyter.simulate.values.layouts import Layout, covered, dense, held_type, layout_of

MAX_BYTES = 16 << 30  # of buffers and workspaces, besides the arrays given
UNWRITTEN_BYTE = 0xFF  # a NaN in every float type
NO_ROW = -1
_BYTE = np.dtype(np.uint8)
# A key stands for a view: its address, then its index into `layouts`.
# A negative key is ~(index into `constants`).
LAYOUT_BITS = 22
_NOTHING, _UNWRITTEN, _ZERO = ~0, ~1, ~2


def refusal(program: Program, row: int, reason: object) -> ModelError:
    return ModelError(
        f"{program.signatures[program.signature[row]].instruction} {reason}", [program.place(row)]
    )


class Plan:
    """Addresses run through the scratch memory, and then through each argument's array."""

    # One item a step.
    time: Index
    row: Index  # whose output it writes, or NO_ROW
    steps: Index  # [step, 5]: an index into `actions`, and the keys of the four slots

    def __init__(
        self,
        simulation: Simulation,
        start: Index,
        end: Index,
        *,
        scalars: Mapping[tuple[int, int], Any] | None = None,
        wipes_all: bool = False,
    ) -> None:
        """`scalars` has values to use in place of some operands, by slot and row.

        With `wipes_all`, a new buffer looks unwritten even if no instruction could tell.
        """
        self._wipes_all = wipes_all
        self.program = program = simulation.program
        self.arrays = {given.tensor: given for given in simulation.arguments if given.values is not None}
        self.constants: list[Any] = [None, np.uint8(UNWRITTEN_BYTE), np.uint8(0)]
        self._layouts: dict[Layout, int] = {}
        self._keys = np.full(program.address.shape, _NOTHING)
        self.actions = [*self._actions(), copy]

        self.buffer = buffers_used(simulation.graph)
        self._refuse_unfed()
        is_operand = (self.buffer != NO_BUFFER) & (start != NEVER)
        for at, value in (scalars or {}).items():
            is_operand[at], self._keys[at] = False, ~len(self.constants)
            self.constants.append(value)
        # One item an operand, with an instruction's inputs before its output.
        row, slot = np.nonzero(is_operand[::-1].T)
        self._schedule(row, len(is_operand) - 1 - slot, start, np.maximum(end, start + 1))
        self.layouts = list(self._layouts)

    def key(self, address: Any, layout: Any) -> Any:
        return address << LAYOUT_BITS | layout

    def _number(self, layout: Layout) -> int:
        return self._layouts.setdefault(layout, len(self._layouts))

    def _actions(self) -> list[Action]:
        """The action of each signature. Its numbers become constants."""
        program, actions = self.program, []
        order = sorted_order(program.signature)
        groups = np.split(order, np.bincount(program.signature).cumsum()[:-1])
        for signature, rows in zip(program.signatures, groups, strict=False):
            try:
                actions.append(action_of(signature) if signature.operands[OUT] else copy)
                if found := number_slot(signature):
                    slot, dtype = found
                    bits, which = np.unique(program.address[slot, rows], return_inverse=True)
                    if NO_NUMBER in bits:
                        rows = rows[program.address[slot, rows] == NO_NUMBER]
                        raise missing(signature, slot, "a number")
                    self._keys[slot, rows] = ~(which + len(self.constants))
                    self.constants += list(as_scalars(bits.view(np.float64), dtype))
            except ValueError as error:
                raise refusal(program, rows[0], error) from None
        return actions

    def _is_inited(self, slot: Index, row: Index) -> Mask:
        """Whether operands are on chip and said to hold data from the start."""
        program = self.program
        specs = [signature.operands for signature in program.signatures]
        table = [[(s.memory != "GM", s.declared.validity) if s else (0, 0) for s in four] for four in specs]
        on_chip, declared = np.array(table, np.int8).reshape(-1, 4, 2)[program.signature[row], slot].T
        said = program.validity[program.address[slot, row] >> OFFSET_BITS]
        is_inited: Mask = (on_chip > 0) & (np.where(said < 0, declared, said) == Validity.VALID)
        return is_inited

    def _refuse_unfed(self) -> None:
        program, buffer = self.program, self.buffer
        is_fed = np.zeros(max(buffer.max(initial=0), len(program.validity)) + 2, bool)
        overwrites = program.table(lambda signature: signature.uses[OUT] == WRITE, np.bool_)[
            program.signature
        ]
        is_fed[buffer[OUT, overwrites]] = is_fed[[*self.arrays, NO_BUFFER]] = True
        sums = np.flatnonzero(~is_fed[buffer[OUT]])
        is_fed[buffer[OUT, sums]] = self._is_inited(np.full_like(sums, OUT), sums)
        for row, slot in np.argwhere(~is_fed[buffer].T)[:1].tolist():
            cure = "write it first, or launch with an array for it"
            raise refusal(program, row, f"reads {program.name(row, slot)}, which has no values; {cure}")

    def _schedule(self, row: Index, slot: Index, start: Index, end: Index) -> None:
        program = self.program
        layout, aside_layout, unit, reach, nbytes = self._geometry()[program.signature[row], slot].T
        offset = (program.address[slot, row] & OFFSET_MASK) * unit
        buffer, began, ended, writes = self.buffer[slot, row], start[row], end[row], slot == OUT

        # A copy that is set aside is one more buffer.
        count = max(self.buffer.max(initial=0) + 1, len(program.validity))
        aside = np.flatnonzero(_is_disturbed(buffer, began, ended, writes, buffer == self.buffer[OUT, row]))
        size, dies = np.zeros((2, count), np.int64)
        np.maximum.at(size, buffer, offset + reach)
        np.maximum.at(dies, buffer, ended)
        by_start = np.lexsort((began, buffer))
        first = by_start[run_starts(buffer[by_start])]
        is_given = np.isin(buffer[first], list(self.arrays))
        self._check_sizes(size, row, buffer, offset + reach)
        first = first[~is_given]
        own, born = buffer[first], np.concatenate([first, aside])
        kind = (program.site[row[born]].astype(np.int64) << 16 | program.core[row[born]]) * 8 + slot[born]
        kind[len(first) :] += 4
        sizes = np.concatenate([size[own], nbytes[aside]])
        scratch = allocate(kind, sizes, began[born], np.concatenate([dies[own], ended[aside]]))
        if scratch.size > MAX_BYTES:
            raise ModelError(
                f"the model's tensors need {scratch.size >> 30:,} GiB to hold values, past the limit of "
                f"{MAX_BYTES >> 30}; launch with Tensors to time it without"
            )

        lengths = aligned(np.array([scratch.size, *map(_nbytes, self.arrays.values())]) + 1)
        self.scratch_size, self.bases = scratch.size, (lengths.cumsum() - lengths).tolist()
        self.size, self.address = size, np.zeros(count, np.int64)
        self.address[own], self.address[list(self.arrays)] = scratch.address[: len(own)], self.bases[1:]
        self.born = np.zeros(count, np.int64)
        self.born[own] = began[first]
        keys = self.key(self.address[buffer] + offset, layout)
        self._keys[slot, row] = keys
        self.operand_keys = self._keys.copy()
        self._keys[slot[aside], row[aside]] = aside_keys = self.key(
            scratch.address[len(own) :], aside_layout[aside]
        )

        # A place that was in use must look unwritten again, unless its first write fills it.
        is_inited = self._is_inited(slot[first], row[first])
        overwrites = program.table(lambda signature: signature.uses[OUT] == WRITE, np.bool_)
        fills = writes[first] & overwrites[program.signature[row[first]]] & (nbytes[first] == size[own])
        fills &= ~_is_read_before(buffer, began, writes, count, own, ended[first])
        wiped = (scratch.is_recycled[: len(own)] | is_inited) & (self._wipes_all | ~fills)
        lengths, which = np.unique(size[own[wiped]], return_inverse=True)
        raw = np.array([self._number(dense(_BYTE, (length,))) for length in lengths.tolist()], np.int64)
        wipes = self.key(self.address[own[wiped]], raw[which]), np.where(is_inited[wiped], _ZERO, _UNWRITTEN)

        # At one moment, instructions end before others start.
        rows = row[writes]
        time = np.concatenate([end[rows], began[first[wiped]], began[aside]])
        steps = np.full((len(time), 5), _NOTHING)
        steps[: len(rows), 0], steps[: len(rows), 1:] = program.signature[rows], self._keys[:, rows].T
        steps[len(rows) :, 0] = len(self.actions) - 1
        steps[len(rows) :, 1 + OUT] = np.concatenate([wipes[0], aside_keys])
        steps[len(rows) :, 1 + X] = np.concatenate([wipes[1], keys[aside]])
        order = np.argsort(time, kind="stable")
        self.time, self.steps = time[order], steps[order]
        self.row = np.append(rows, np.full(len(time) - len(rows), NO_ROW))[order]

    def _geometry(self) -> Index:
        """[signature, slot]: its layout and a copy's, and the bytes of one element, its reach and all."""
        table = np.zeros((len(self.program.signatures), 4, 5), np.int64)
        for at, signature in enumerate(self.program.signatures):
            for slot, spec in enumerate(signature.operands):
                if spec:
                    layout = layout_of(spec)
                    numbers = self._number(layout), self._number(dense(layout.dtype, layout.shape))
                    table[at, slot] = *numbers, held_type(covered(spec)).itemsize, layout.reach, layout.nbytes
        return table

    def _check_sizes(self, size: Index, row: Index, buffer: Index, stop: Index) -> None:
        for tensor, given in self.arrays.items():
            if size[tensor] > _nbytes(given):
                at = row[(buffer == tensor) & (stop > _nbytes(given))][0]
                raise refusal(self.program, at, f"goes past the end of the array `{given.name}`")


def _nbytes(given: Any) -> int:
    return int(given.values.nbytes)


def _is_disturbed(buffer: Index, start: Index, end: Index, writes: Mask, in_place: Mask) -> Mask:
    """The inputs whose buffer another instruction writes while theirs runs."""
    moments, ranks = np.unique(np.concatenate([start, end]), return_inverse=True)
    began, ended = buffer * len(moments) + ranks.reshape(2, -1)
    landed = np.sort(ended[writes])
    meanwhile = landed.searchsorted(ended, side="right") - landed.searchsorted(began, side="right")
    is_disturbed: Mask = ~writes & (meanwhile > in_place)
    return is_disturbed


def _is_read_before(buffer: Index, start: Index, writes: Mask, count: int, some: Index, time: Index) -> Mask:
    first_read = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(first_read, buffer[~writes], start[~writes])
    is_early: Mask = first_read[some] < time
    return is_early
