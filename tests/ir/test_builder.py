"""A front end other than Python's gets a timeline, findings and names from the Builder alone."""

import numpy as np

from msot_jupyter import Profile, find_chip
from msot_jupyter.ir import ranges
from msot_jupyter.ir.builder import Builder
from msot_jupyter.ir.faults import Noticed
from msot_jupyter.ir.instructions import LoadOptions
from msot_jupyter.ir.operand import Operand, Storage, Validity
from msot_jupyter.ir.signature import OUT, READ, WRITE, Signature, X
from msot_jupyter.ir.source_code import Location
from msot_jupyter.simulate.run import Run
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.simulation import simulate

UB, GM = Storage(192 << 10, Validity.JUNK), Storage(4096)


def copy(source, target, dtype, count):
    out, x = (
        Operand(memory, dtype, (count,), (256 // count,), UB if memory == "UB" else GM)
        for memory in (target, source)
    )
    path, unit = f"{source}_TO_{target}", "MTE2" if source == "GM" else "MTE3"
    options = LoadOptions(1, False, False)
    return Signature(
        "load", f"MOV-{path}", unit, options, (out, x, None, None), (WRITE, READ, 0, 0), 256, path=path
    )


def copy_in_and_out(store_from):
    """Loads 256 bytes as FP16 at byte 512 of UB, and stores 256 as FP32."""
    builder, where = Builder(), Location("k.asc", 1)
    file = builder.file("k.asc", ["kernel", "CopyIn();", "DataCopy(a, x);", "DataCopy(y, a);"])
    unused, call = builder.site(file, 1), builder.site(file, 2)
    load, store = builder.site(file, 3, call, "CopyIn"), builder.site(file, 4)
    x, y, ub = (builder.allocate(4096, name, where) for name in ("x", "y", None))
    builder.declare(ub + 512, 256, "inQueue", where)
    builder.core("AIV7")
    core = builder.core("AIV0")
    builder.append(builder.signature(ranges.boundary(ranges.START, "all")), core, unused, [0, 1, 0, 0])
    builder.append(builder.signature(copy("GM", "UB", "FP16", 128)), core, load, [ub + 512, x, 0, 0])
    builder.append(builder.signature(copy("UB", "GM", "FP32", 64)), core, store, [y, ub + store_from, 0, 0])
    builder.append(builder.signature(ranges.boundary(ranges.END)), core, unused, [0, 1, 0, 0])
    builder.faults.append(Noticed("memcheck", "warning", "kind", "problem", "cure", unused, (core,), row=2))
    return builder.finish()


def profile_of(program):
    simulation = simulate(program, Settings(find_chip("910B1"), "mskpp"))
    return Profile(Run(simulation.trace("k"), simulation))


def test_a_program_keeps_only_what_its_rows_use():
    program = copy_in_and_out(512)
    assert (len(program), program.cores) == (2, ["AIV0"])
    assert [site.line for site in program.sources.stack(program.site[0])] == [3, 2]
    assert str(program.place(1)) == "k.asc, line 4: DataCopy(y, a);"
    assert [program.name(0, OUT), program.name(0, X)] == ["`inQueue`", "`x`"]
    (fault,) = program.faults
    assert (program.code.location(fault.site).line, fault.cores, fault.row) == (1, (0,), 1)
    assert profile_of(program).ranges.name.tolist() == ["all"]


def test_bytes_order_instructions_whatever_their_dtypes():
    for store_from, waits in ((512, True), (736, True), (768, False)):
        profile = profile_of(copy_in_and_out(store_from))
        events = profile.events
        assert np.isclose(events.start_us[1], events.end_us[0] * waits)
        assert ("uninitialised read" in profile.check().kind.tolist()) == (store_from != 512)
