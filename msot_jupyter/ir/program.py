"""What a model issued, as numpy columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.errors.places import Place
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.signature import Signature
from msot_jupyter.model.naming import tensor_name
from msot_jupyter.model.ranges import Ranges
from msot_jupyter.trace import Sources


@dataclass(frozen=True, eq=False)
class Program:
    """One row an instruction, in issue order."""

    signatures: Sequence[Signature]
    signature: NDArray[np.int32]  # index into `signatures`
    cores: Sequence[str]
    core: NDArray[np.int16]  # index into `cores`
    # [slot, row]: `tensor << OFFSET_BITS | first element` where the signature has an operand. Otherwise a
    # number: a flag's id in X; a scalar's float64 bits (or NO_NUMBER); a load's set and expect values.
    address: NDArray[np.int64]
    # [n, 3]: a row, a slot, and a row before which that operand's buffer was the newest.
    # All other operands use their tensor's newest buffer.
    pins: NDArray[np.int64]
    sources: Sources
    site: NDArray[np.int32]  # index into sources.sites and `places`
    places: Sequence[Place]
    origins: Sequence[Any]  # see `origin`
    validity: NDArray[np.int8]  # by tensor: a Validity from set_valid or set_invalid, or -1 for as declared
    ranges: Ranges
    notes: Sequence[str]

    def __len__(self) -> int:
        return len(self.signature)

    def table(self, value: Callable[[Signature], Any], dtype: type[np.generic] = np.int64) -> NDArray[Any]:
        """`value` of each signature, to be indexed by `signature`."""
        return np.array([value(signature) for signature in self.signatures], dtype)

    def place(self, row: int) -> Place:
        """The line that issued a row."""
        return self.places[int(self.site[row])]

    def tensor(self, row: int, slot: int) -> int:
        return int(self.address[slot, row]) >> OFFSET_BITS

    def origin(self, tensor: int) -> Place:
        """The line that declared a tensor."""
        return Place(*self.origins[2 * tensor : 2 * tensor + 2])

    def name(self, row: int, slot: int) -> str:
        """What the user calls an operand, as in "`x`", or else "the UB tensor of line 4"."""
        signature, origin = self.signatures[self.signature[row]], self.origin(self.tensor(row, slot))
        name = tensor_name(self.place(row), signature.instruction, slot, origin)
        operand = signature.operands[slot]
        return (
            f"`{name}`" if name else f"the {operand.memory if operand else ''} tensor of line {origin.line}"
        )
