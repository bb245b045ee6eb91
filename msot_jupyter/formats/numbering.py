"""Numbers for distinct values, in the order first seen."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", bound=Hashable)


class Numbering(dict[Value, int]):
    """`numbering[value]` is its index in `list(numbering)`."""

    def __missing__(self, value: Value) -> int:
        self[value] = number = len(self)
        return number

    def column(self, values: Iterable[Value]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, values), np.int32)
