"""Everything about an issued instruction that does not depend on where its operands start."""

from typing import Any, NamedTuple

from msot_jupyter.ir.operand import Operand
from msot_jupyter.trace import Role

# How an instruction uses an operand. They combine as bits.
WRITE = 1
READ = 2  # waits for the data, which must exist
READ_IF_WRITTEN = 4  # waits for the data if there is any; msKPP does not know of these reads
READ_UNTIMED = 8  # the scalar unit reads it as it issues the instruction; msKPP does not know of these either
ANY_READ = READ | READ_IF_WRITTEN

# The operand slots of every instruction.
OUT, X, Y, Z = range(4)

# In a scalar's slot, where no number was given. It is a NaN that Python never makes.
NO_NUMBER = 0x7FF8_0000_0000_0001
MAX_EVENT_ID = 65535

Operands = tuple[Operand | None, Operand | None, Operand | None, Operand | None]


class Signature(NamedTuple):
    instruction: str  # "load", "mmad", "vadd", "set_flag", ...
    name: str  # in traces: MOV-GM_TO_UB, VADD
    unit: str
    options: Any = None  # the arguments that are neither tensors nor scalars; a flag's Channel
    # What is written and read. A slot without an Operand may hold a number in place of an address.
    operands: Operands = (None, None, None, None)
    uses: tuple[int, int, int, int] = (0, 0, 0, 0)
    work: int = 1  # bytes moved, elements, multiply-adds or cycles; with none, nothing is issued
    role: Role = Role.WORK
    path: str | None = None
    room: int | None = None  # bytes of the output as declared or sliced, where that is known


class Channel(NamedTuple):
    """A flag's two ends. A core is a name, an index, or None for the core that runs the instruction."""

    from_core: str | int | None
    from_unit: str
    to_core: str | int | None
    to_unit: str


def flag(role: Role, channel: Channel) -> Signature:
    """A set or a wait. Its rows have the event's id in slot X."""
    name, unit = ("set_flag", channel.from_unit) if role == Role.SET else ("wait_flag", channel.to_unit)
    return Signature(name, name.upper(), unit, channel, role=role)


def barrier(unit: str = "ALL") -> Signature:
    return Signature("pipe_barrier", "BAR", unit, role=Role.BARRIER)


def scalar_cycles(cycles: int) -> Signature:
    return Signature("scalar_work", "SCALAR", "SCALAR", work=cycles)


# It does no work, and only notes when the queue whose address is in slot X was declared.
QUEUE_DECLARATION = Signature("declaration", "declaration", "SCALAR", work=0)
