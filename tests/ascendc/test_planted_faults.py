"""Faults planted in right kernels are found, at their lines."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

from msot_jupyter import ascendc
from msot_jupyter.check import all_findings
from msot_jupyter.simulate.deadlock import DeadlockError

KERNELS = {name: Path(__file__).with_name(f"{name}.asc").read_text() for name in ("add", "total")}
CORES, COUNT = 4, 4096


class Mutation(NamedTuple):
    kernel: str
    old: str
    new: str
    kind: str
    at: str = ""  # the text of the line at fault, if that is not the one that changes
    names: str = ""


# fmt: off
MUTATIONS = [
    Mutation("add", "xGm[at], TILE", "xGm[at + 64], TILE", "GM overrun", names="`x`"),
    Mutation("add", "zGm[at], zLocal", "zGm[at + 16], zLocal", "GM overrun", names="`z`"),
    Mutation("add", "Add(sum, a, b, TILE)", "Add(sum, a, b, TILE + 8)", "UB overrun", names="`outZ`"),
    Mutation("add", "Add(sum, a, b, TILE)", "Add(sum, a, b, 1 << 20)", "UB overrun"),
    Mutation("add", "zLocal, TILE)", "zLocal, TILE - 3)", "ragged tail", names="`zLocal`"),
    Mutation("add", "Add(sum, a, b, TILE)", "Add(sum, a[1], b, TILE - 8)", "misaligned start", names="`a`"),
    Mutation("add", "(inY, 2, TILE * sizeof(float))", "(inY, 2, 96 << 10)", "UB overflow", names="`inY`"),
    Mutation("add", "DataCopy(yLocal, yGm[at], TILE);", "", "uninitialised read", "Add(sum", "`b`"),
    Mutation("add", "inY.EnQue(yLocal);", "", "empty queue", "inY.DeQue", "`inY`"),
    Mutation("add", "inX.FreeTensor(a);", "", "dry queue", "inX.AllocTensor", "`inX`"),
    Mutation("add", "Add(sum,", "inX.FreeTensor(a); Add(sum,", "use after FreeTensor", names="`inX`"),
    Mutation("add", "pipe.InitBuffer(outZ, 2, TILE * sizeof(float));", "", "queue without buffers", "outZ.Alloc"),
    Mutation("add", "zGm.SetGlobalBuffer((__gm__ float*)z + length * GetBlockIdx()", "zGm.SetGlobalBuffer((__gm__ float*)z", "WAW", "DataCopy(zGm"),
    Mutation("add", "yGm.SetGlobalBuffer((__gm__ float*)y + length * GetBlockIdx(), length);", "", "wild pointer", "DataCopy(yLocal"),
    Mutation("add", "TQue<TPosition::VECOUT, 1> outZ", "TQue<TPosition::VECIN, 1> outZ", "RAW", "DataCopy(zGm"),
    Mutation("total", "WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);", "", "RAW", "ReduceSum(own"),
    Mutation("total", "SetFlag<HardEvent::V_MTE3>(EVENT_ID0);", "", "deadlock", "WaitFlag<HardEvent::V_MTE3>"),
    Mutation("total", "SyncAll();", "", "RAW", "shared.GetValue"),
    Mutation("total", "shared.GetValue(i * 8)", "shared.GetValue(i * 8 + 99999)", "GM overrun"),
    Mutation("total", "ReduceSum(own, data, data, length)", "ReduceSum(own, data, data, 64, 300, 0), Abs(data, data, 64, 300, {})", "too many repeats"),
    Mutation("total", "Duplicate(own, 0.0f, 8);", "Add(own, own, own, 8);", "uninitialised read"),
]
# fmt: on


def launch(kernel: ascendc.Kernel) -> tuple[Any, Any]:
    x, y, z = np.arange(COUNT, dtype=np.float32), np.ones(COUNT, np.float32), np.zeros(COUNT, np.float32)
    try:
        return kernel[CORES](x, y, z, COUNT), z
    except DeadlockError as error:
        return error.profile, z


def test_the_total_is_right_and_has_no_errors() -> None:
    profile, z = launch(ascendc.compile(KERNELS["total"]).total)
    assert z[:CORES].tolist() == [COUNT * (COUNT - 1) / 2] * CORES
    assert [str(one) for one in all_findings(profile.run) if one.is_error] == []


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda one: f"{one.kind}: {one.old[:20]}")
def test_a_planted_fault_is_found_at_its_line(mutation: Mutation) -> None:
    text = KERNELS[mutation.kernel]
    line = text.count("\n", 0, text.index(mutation.at or mutation.old)) + 1
    (kernel,) = ascendc.compile(text.replace(mutation.old, mutation.new)).kernels.values()
    errors = [one for one in all_findings(launch(kernel)[0].run) if one.is_error]
    found = [one for one in errors if mutation.kind in one.kind and line in (one.line, one.other_line)]
    assert any(mutation.names in one.message for one in found), [(one.kind, str(one)) for one in errors]
