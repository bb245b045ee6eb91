"""The room that tensors take, and a quick test that clears most cores of overflowing."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.hardware.core import MEMORIES, UB_BLOCK_BYTES
from msot_jupyter.ir.columns import Index
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.operand import UNLIMITED, Operand, Validity
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, READ_UNTIMED, Signature


def reserved_bytes(spec: Operand) -> int:
    return 0 if spec.memory == "GM" else -(-spec.storage.size // UB_BLOCK_BYTES) * UB_BLOCK_BYTES


def peak(first: Index, last: Index, size: Index) -> tuple[int, int]:
    """The most that is held at once, and the first row at which it is."""
    held = first <= last
    if not held.any():
        return 0, 0
    first, last, size = first[held], last[held], size[held]
    low = int(first.min())
    change = np.zeros(int(last.max()) - low + 2, np.int64)
    np.add.at(change, first - low, size)
    np.subtract.at(change, last - low + 1, size)
    level = change.cumsum()
    return int(level.max()), low + int(level.argmax())


class Screen:
    """Counts every declared buffer, so it can only overstate what a core needs."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._most, self._first, self._last = np.zeros((3, len(program.validity)), np.int64)
        self._said_valid = bool((program.validity == Validity.VALID).any())
        claims = [[self._claim(one, slot) for slot in range(4)] for one in program.signatures]
        self._claims, self._may_be_first = np.array(claims, np.int64).reshape(-1, 4, 2).T

    def _claim(self, signature: Signature, slot: int) -> tuple[int, bool]:
        """Bytes and memory in one number; and whether it may be the first that is seen of its tensor."""
        spec = signature.operands[slot]
        if not spec or signature.uses[slot] in (0, READ_UNTIMED) or spec.memory == "GM":
            return 0, False
        buffers = spec.storage.buffers
        buffers = 1 if buffers == UNLIMITED and not len(self._program.pins) else buffers
        claim = min(reserved_bytes(spec) * buffers, 1 << 32) << 3 | MEMORIES.index(spec.memory)
        return claim, slot == OUT or self._said_valid or spec.storage.validity == Validity.VALID

    def doubtful(self, rows: slice | Index, limits: dict[int, int]) -> dict[int, int]:
        """The limits, by memory, that one core's tensors would pass if it ran in the order of issue."""
        signature, most = self._program.signature[rows], self._most

        def claims_of(table: Index) -> Iterator[tuple[Index, Index]]:
            for slot in np.flatnonzero(table.any(axis=1)):
                claim = table[slot].take(signature)
                yield (self._program.address[slot, rows] >> OFFSET_BITS) * (claim > 0), claim

        births = list(claims_of(self._claims * self._may_be_first))
        for tensor, claim in births:
            np.maximum.at(most, tensor, claim)
        if len(signature) * 16 < len(most):  # a scan of all tensors for each core would be quadratic
            used = np.unique(np.concatenate([[0], *(tensor for tensor, _ in births)]))
        else:
            used = np.flatnonzero(most)
        size, memory = np.divmod(most.take(used), 8)
        most[used] = 0
        total = np.bincount(memory, size, len(MEMORIES))
        limits = {at: limit for at, limit in limits.items() if total[at] > limit}
        if not limits:
            return limits

        time = np.arange(len(signature))
        self._first[used], self._last[used] = len(time), 0
        for tensor, _ in births:
            np.minimum.at(self._first, tensor, time)
        for tensor, _ in claims_of(self._claims):
            np.maximum.at(self._last, tensor, time)
        first, last = self._first.take(used), self._last.take(used)
        return {
            at: limit for at, limit in limits.items() if peak(first, last, size * (memory == at))[0] > limit
        }
