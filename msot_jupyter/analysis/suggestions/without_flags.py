"""A run with explicit flags, restated so that data alone orders it and its rows can be changed freely."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from msot_jupyter.analysis.suggestions.program_edits import has_operand, tried, with_rows, with_signatures
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.operand import Storage, Validity
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import Signature
from msot_jupyter.ir.source_code import Declared, SourceCode
from msot_jupyter.simulate.simulation import Simulation

_CLOSE = 0.1  # if restating changes the time by more, the restated run says nothing about this one


def plain_simulation(simulation: Simulation) -> Simulation | None:
    """Without the flags inside each core, and with each Ascend C queue as a tensor that has buffers."""
    program, flags = simulation.program, simulation.graph.flags
    if len(program.pins):
        return None
    is_local = np.array([one.from_core == one.to_core for one in flags.channels], bool)[flags.channel]
    if simulation.settings.sync == "auto" and not is_local.any():
        return simulation
    program = with_rows(program, np.delete(np.arange(len(program)), flags.row[is_local]))
    if len(np.unique(program.core)) < len(program.cores):  # a core has nothing but flags
        return None
    plain = tried(
        _with_parts_as_tensors(program) if program.code.declared else program, simulation, sync="auto"
    )
    return plain if plain and abs(plain.times.duration / simulation.times.duration - 1) <= _CLOSE else None


def _with_parts_as_tensors(program: Program) -> Program:
    """Each name in a core's memory becomes an allocation of its own, whose buffers rotate as usual."""
    slots, rows = np.nonzero(has_operand(program, in_gm=False))
    _, first, alike = np.unique(
        program.address[slots, rows] * len(program.cores) + program.core[rows],
        return_index=True,
        return_inverse=True,
    )
    parts = [program.code.part(program, int(rows[at]), int(slots[at])) for at in first]
    buffers: defaultdict[tuple[object, ...], dict[int, Declared]] = defaultdict(dict)
    for part in program.code.declared:
        buffers[part.name, part.location, part.size][part.address] = part
    numbers = {key: len(program.validity) + at for at, key in enumerate(buffers)}
    storages, declared = {}, list(program.code.declared)
    for key, own in buffers.items():
        part = next(iter(own.values()))
        count = len(own) if part.is_queue else 1
        storages[numbers[key]] = Storage(part.size, Validity.JUNK, None, count, part.is_queue)
        declared.append(part._replace(address=numbers[key] << OFFSET_BITS, first_row=0))
    shifts = [
        (numbers[one.name, one.location, one.size] << OFFSET_BITS) - one.address if one else 0
        for one in parts
    ]
    address = program.address.copy()
    address[slots, rows] += np.array(shifts, np.int64)[alike]

    def in_storage(signature: Signature, allocations: list[int]) -> Signature:
        out, x, y, z = (
            one._replace(storage=storages.get(allocation, one.storage._replace(size=0)))
            if one and one.memory != "GM"
            else one
            for one, allocation in zip(signature.operands, allocations, strict=True)
        )
        return signature._replace(operands=(out, x, y, z))

    program = replace(
        program,
        address=address,
        validity=np.append(program.validity, np.full(len(numbers), -1, np.int8)),
        code=SourceCode(program.sources, declared),
    )
    return with_signatures(program, (address >> OFFSET_BITS) * has_operand(program, in_gm=False), in_storage)
