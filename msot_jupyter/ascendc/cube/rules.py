"""What the calls of a cube core share: the size of a fractal, and the checks of their arguments."""

from dataclasses import replace

from msot_jupyter.ascendc.lowering import Fault, Pointer, current, notice
from msot_jupyter.errors import ModelError, one_of
from msot_jupyter.hardware.core import CUBE_BLOCK, UB_BLOCK_BYTES

FRACTAL_BYTES = CUBE_BLOCK * UB_BLOCK_BYTES
_INDEX_DISTANCE = 4 << 20


def blocks(count: int, size: int = CUBE_BLOCK) -> int:
    return -(-count // size)


def addressable(pointer: Pointer) -> Pointer:
    """INT4 is moved as pairs."""
    return pointer.cast("UINT8") if pointer.dtype == "INT4" else pointer


def sparse_indices(weights: Pointer) -> Pointer:
    """The chip keeps them in a buffer of their own. Here that lies far past L0B, fractal for fractal."""
    return replace(weights.cast("UINT8").skip(_INDEX_DISTANCE), is_private=True)


def require(role: str, pointer: Pointer, *memories: str) -> None:
    if pointer.memory not in memories:
        name = current().shape.name
        raise ModelError(f"{name} takes its {role} in {one_of(memories)}, not in {pointer.memory}", [])


def refuse(kind: str, problem: str, cure: str, severity: str = "error") -> None:
    """A finding about the current call, whose name starts the problem."""
    notice(Fault("memcheck", severity, kind, f"{current().shape.name} {problem}", cure))


def limit(most: int, **values: int) -> None:
    for name, value in values.items():
        if value > most:
            problem = f"is given {value:,} for {name}, and the chip takes up to {most:,}"
            refuse("parameter out of range", problem, "split it into several calls")
