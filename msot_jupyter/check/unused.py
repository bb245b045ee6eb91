"""Data that is loaded and never used, and outputs that are never written."""

from collections.abc import Iterator

import numpy as np

from msot_jupyter.check.coverage import covered_bytes
from msot_jupyter.check.finding import (
    ERROR,
    WARNING,
    Fault,
    Finding,
    Wording,
    finding,
    merged,
    size_text,
)
from msot_jupyter.ir.accesses import Accesses
from msot_jupyter.ir.columns import NO_ROWS, Index, Mask
from msot_jupyter.ir.instructions import family
from msot_jupyter.ir.overlap import next_overlap
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT
from msot_jupyter.simulate.simulation import Simulation

_UNUSED = Fault("memcheck", WARNING, "loaded and never used")
_OUTPUT = Fault("memcheck", ERROR, "output never written")
_ARGUMENT = Fault("memcheck", WARNING, "output never written")


class Loads:
    """Finds the unused loads of a Program, a core at a time."""

    def __init__(self, program: Program) -> None:
        self._program, self._unused = program, [NO_ROWS]
        # No instruction names FB: the store from L0C uses what it holds.
        self._is_load = program.table(lambda one: bool(one.path and not one.path.endswith("FB")), np.bool_)
        self._compares_output = program.table(lambda one: family(one) == "vcmp", np.bool_)

    def search(self, uses: Accesses) -> None:
        signature = self._program.signature.take(uses.row)
        is_load = uses.is_write & self._is_load.take(signature)
        reads = ~uses.is_write | self._compares_output.take(signature)
        # It is unused if nothing reads it at all, or if the next to touch it writes over the whole.
        load, following = next_overlap(uses.regions, uses.first, is_load, np.ones(len(uses), bool))
        is_load[load[reads[following]]] = False
        if is_load.any():
            is_covered = np.zeros(len(uses), bool)
            is_covered[load] = uses.regions.take(following).contains(uses.regions.take(load))
            is_load[next_overlap(uses.regions, uses.first, is_load & ~is_covered, reads)[0]] = False
            self._unused.append(uses.row[is_load])

    def findings(self, used_elsewhere: Index) -> Iterator[Finding]:
        program, rows = self._program, np.setdiff1d(np.concatenate(self._unused), used_elsewhere)

        def word(at: int) -> Wording:
            name, size = program.name(rows[at], OUT), program.signatures[program.signature[rows[at]]].work
            problem = f"load brings {size_text(size)} into {name}, and nothing reads them"
            return Wording(problem, "use the data before it is overwritten, or leave the load out", name)

        return merged(program, _UNUSED, word, rows)


def output_findings(simulation: Simulation, uses: Accesses, is_read: Mask) -> Iterator[Finding]:
    """A launch's argument that is never read is an output. `uses` has the GM that is written, by tensor."""
    program, arguments = (
        simulation.program,
        [one for one in simulation.arguments if one.operand.memory == "GM"],
    )
    writes_any = bool(np.isin([one.allocation for one in arguments], uses.buffer).any())
    for name, tensor, spec, offset, *_ in arguments:
        if not spec.elements:
            continue
        own = uses.take(np.arange(*uses.buffer.searchsorted([tensor, tensor + 1])))
        # Arguments that are views may share a tensor with one that is read.
        is_view_of_output = spec.is_view and len(own)
        if covered_bytes(own.only(~own.is_write), spec, offset) if is_view_of_output else is_read[tensor]:
            continue
        writes, size = own.only(own.is_write), spec.elements * spec.itemsize
        missing = size - covered_bytes(writes, spec, offset)
        if missing == size:
            problem = f"the kernel never writes `{name}`, and never reads it"
            wording = Wording(problem, "store the result to it, or leave the argument out", name)
            rows = np.array([len(program) - 1])
            yield finding(program, _ARGUMENT if writes_any else _OUTPUT, wording, (int(rows[0]),), rows, 1)
        elif missing:
            part, whole = size_text(missing * spec.bytes / size), size_text(spec.bytes)
            problem = f"{part} of the {whole} of output `{name}` are never written"
            wording = Wording(problem, "check the count of tiles, and the last one", name)
            yield finding(program, _OUTPUT, wording, (int(writes.row.max()),), writes.row, 1)
