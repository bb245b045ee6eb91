"""Findings in Ascend C speak of its calls, and their cures compile."""

import re
from pathlib import Path

import numpy as np
import pytest

from msot_jupyter import ModelError, ascendc
from msot_jupyter.check import all_findings

ADD = (Path(__file__).parents[1] / "ascendc" / "add.asc").read_text()
SUM, LOAD, LAUNCH = "Add(sum, a, b, TILE);", "DataCopy(yLocal, yGm[at], TILE);", "adder.Process();"
NEIGHBOUR = """
GlobalTensor<float> all; all.SetGlobalBuffer((__gm__ float*)z);
all.SetValue(GetBlockIdx() * 2048, all.GetValue((GetBlockIdx() + 1) % 4 * 2048 + 9));"""


def findings(source):
    x, y, z = np.ones((3, 8192), np.float32)
    try:
        profile = ascendc.compile(source).add_custom[4](x, y, z, x.size)
    except ModelError as error:
        profile = error.profile
    return all_findings(profile.run)


def cure_of(message):
    """The code that a message asks for, and the line that it goes before."""
    if found := re.search(r"add (\S+) and (\S+) before line (\d+), with (id = \S+)", message):
        return f"{{ auto {found[4]}; {found[1]}; {found[2]}; }}", int(found[3])
    found = re.search(r"add (\S+) (?:before|between line \d+ and) line (\d+)", message)
    return f"{found[1]};", int(found[2])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("TPosition::VECOUT", "TPosition::VECIN", "pass it through a TQue at VECOUT, with EnQue after line"),
        (LOAD, f"{LOAD}\nDataCopy(yLocal, xGm[at], 8);", "'s DataCopy on PIPE_MTE2 may write it before"),
        (LAUNCH, LAUNCH + NEIGHBOUR, "add SyncAll() between line"),
    ],
)
def test_a_race_is_cured_as_worded(old, new, words):
    lines = ADD.replace(old, new).splitlines()
    found = findings("\n".join(lines))
    assert words in " ".join(one.message for one in found)
    for code, line in map(cure_of, [one.message for one in found]):
        lines[line - 1] = code + lines[line - 1]
    assert not findings("\n".join(lines))


@pytest.mark.parametrize(
    ("edits", "kind", "words"),
    [
        ({r"in[XY].EnQue.*": "", r"in([XY]).DeQue<float>\(\)": r"kept\1"}, "RAW", "EnQue after line"),
        ({r"outZ.FreeTensor.*": ""}, "dry queue", "FreeTensor"),
    ],
)
def test_what_only_follows_from_a_fault_is_not_listed(edits, kind, words):
    source = ADD.replace(LOAD, f"{LOAD} keptX = xLocal; keptY = yLocal;")
    source = source.replace("TPipe pipe;", "TPipe pipe; LocalTensor<float> keptX, keptY;")
    for pattern, replacement in edits.items():
        source = re.sub(pattern, replacement, source)
    assert {(one.kind, words in one.message) for one in findings(source)} == {(kind, True)}


@pytest.mark.parametrize(
    ("new", "kind", "words"),
    [
        (
            "WholeReduceSum(sum[1], a, 64, 1, 1, 1, 8); Add(sum[3], a, b, 1);",
            "misaligned start",
            "from byte 12 of its buffer",
        ),
        ("WaitFlag<HardEvent::V_MTE2>(0);", "deadlock", "PIPE_MTE2: WaitFlag needs a SetFlag with id 0"),
        (
            "SetFlag<HardEvent::V_S>(0); SetFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::V_S>(0); "
            "WaitFlag<HardEvent::V_S>(0);",
            "flag set twice",
            "SetFlag from PIPE_V to PIPE_S with id 0",
        ),
    ],
)
def test_a_fault_is_found_at_its_line(new, kind, words):
    source = ADD.replace(SUM, f"{SUM}\n{new}")
    (found,) = findings(source)
    assert (found.kind, source.splitlines()[found.line - 1]) == (kind, new)
    assert words in found.message
