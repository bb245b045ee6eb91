"""What a kernel was launched with."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from msot_jupyter.model.spec import Spec


class Argument(NamedTuple):
    """One tensor given to a kernel. Whether it is an input or an output shows only in how it is used."""

    name: str  # the kernel's parameter: "x", or "xs[1]" within a list
    tensor: int  # its number in the Program
    spec: Spec  # dtype and shape; it has a window if a view was given
    offset: int  # of its first element, within the tensor
    values: NDArray[Any] | None = None  # a copy of the array as it was at launch; None for a Tensor
