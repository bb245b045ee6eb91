"""Each cure is applied to the model's text just as it is worded, and must leave the model clean."""

import re
from textwrap import dedent, indent

import pytest

from tests.findings.models import MISSING_FLAG, findings, only

PASSES = {
    None: "True",
    "except in its first pass": "n >= 1",
    "except in its last pass": "n < total - 1",
    "except in its first 2 passes": "n >= 2",
    "except in its last 2 passes": "n < total - 2",
    "in its first pass only": "n == 0",
    "in its last pass only": "n == total - 1",
}
WHEN = "|".join(filter(None, PASSES))


def additions(message, *, with_flags):
    """The code that a message asks for, each with the number of the line that it goes before."""
    if found := re.search(
        r"set_flag/wait_flag from (\S+) to (\S+) before line (\d+)(?:, with id (\d))?", message
    ):
        arguments = f'("{found[1]}", "{found[2]}", {found[4] or 0})'
        return [(int(found[3]), 0, f"set_flag{arguments}; wait_flag{arguments}")]
    if found := re.search(r"add (pipe_barrier\(.*?\)) before line (\d+)", message):
        return [(int(found[2]), 0, found[1])]
    if (found := re.search(r"add sync_all\(\) (?:between|after) line (\d+)", message)) and not with_flags:
        return [(int(found[1]), 1, "sync_all()")]
    steps = re.findall(rf"on (\w+) add (\w+\(.*?\)) (after|before) line (\d+)(?:, ({WHEN}))?", message)
    assert len(steps) == 2, message
    return [
        (int(line), int(side == "after"), f"if core == {core!r} and {PASSES[when or None]}: {code}")
        for core, code, side, line, when in steps
    ]


def cured(source, *, with_flags=False, **options):
    """Models name their `core`, and the pass `n` of the `total` that they are in."""
    lines, found = dedent(source).lstrip("\n").splitlines(), findings(source, **options)
    assert found
    edits = {edit for one in found for edit in additions(one.message, with_flags=with_flags)}
    result = []
    for number, text in enumerate(lines, 1):
        margin = text[: len(text) - len(text.lstrip())]
        before, after = (
            [indent(code, margin) for *at, code in sorted(edits) if at == [number, side]] for side in (0, 1)
        )
        result += [*before, text, *after]
    return [str(one) for one in findings("\n".join(result), **options)]


WITHIN_A_CORE = {
    "a flag back": MISSING_FLAG.format(tiles=6),
    "no flag at all": """
        x, y = Tensor("UB", buffers=2), Tensor("UB", buffers=2)
        for i in each_tile(6):
            x.load(gm(64))
            vmul(x, x, y)()
            gm(64).load(y)
    """,
    "id 0 is in use": """
        x, y = Tensor("UB"), Tensor("UB")
        x.load(gm(64))
        set_flag("PIPE-MTE2", "PIPE-V", 0)
        y.load(gm(64))
        vexp(y, y)()
        wait_flag("PIPE-MTE2", "PIPE-V", 0)
        vexp(x, x)()
    """,
    "a reduction used as a scalar": """
        x, total = loaded("UB", 64), Tensor("UB")
        vcadd(x, total, 64)()
        vmuls(x, total, x)()
    """,
    "two loads that overlap": """
        x = Tensor("UB", "FP16", [64], "ND")
        x.load(gm(64))
        x[:32].load(gm(32))
        pipe_barrier()
        gm(64).load(x)
    """,
    "two stores that overlap": """
        x, out = loaded("UB", 64), gm(256)
        for i in each_tile(4):
            out[i * 48 : i * 48 + 64].load(x)
    """,
    "pipes that have no flag between them": """
        with Core("AIC0"):
            a, data = Tensor("L1"), loaded("L1", 16)
            a.load(gm(16))
            set_flag("PIPE-MTE2", "PIPE-MTE3", 0)
            wait_flag("PIPE-MTE2", "PIPE-MTE3", 0)
            gm(16).load(a)
            a.load(loaded("L0C", 16))
            gm(16).load(a)
    """,
}


@pytest.mark.parametrize("name", WITHIN_A_CORE)
def test_a_cure_within_a_core(name):
    assert cured(WITHIN_A_CORE[name], sync="manual") == []


def test_two_instructions_of_one_line_must_be_parted():
    found = only('gm(64).load(vexp(loaded("UB", 64), Tensor("UB"))()[0])', sync="manual")
    assert found.message.endswith("between the vexp and the load of line 1, once each has a line of its own")


PRODUCER = """
    with Core(core := "AIC0"):
        work[n % {slots}].load(loaded("L1", 64))
        if {flags}: set_flag("PIPE-MTE3", "PIPE-MTE2", 0, to_core="AIV0")"""
CONSUMER = """
    with Core(core := "AIV0"):
        if {flags}: wait_flag("PIPE-MTE3", "PIPE-MTE2", 0, from_core="AIC0")
        x.load(work[n % {slots}])
        gm(64).load(x)"""
START, LOOP = 'work, x, total = gm({slots}, 64), Tensor("UB"), 6', "\nfor n in range(total):"


@pytest.mark.parametrize("timing", ["mskpp", "device"])
@pytest.mark.parametrize(
    ("loops", "slots", "flags"),
    [
        *((LOOP + PRODUCER + CONSUMER, slots, flags) for slots in (1, 2) for flags in (False, True)),
        (LOOP + PRODUCER + LOOP + CONSUMER, 6, False),
        (LOOP + PRODUCER + LOOP + CONSUMER, 2, True),
        (LOOP + CONSUMER + LOOP + PRODUCER, 2, True),
    ],
)
def test_a_cure_between_two_cores(loops, slots, flags, timing):
    assert cured((START + loops).format(slots=slots, flags=flags), timing=timing) == []


def test_a_core_that_reads_all_that_another_wrote():
    source = (
        (START + LOOP + PRODUCER).format(slots=6, flags=False)
        + """
n = total = 0
with Core(core := "AIV0"):
    x.load(work)
    gm(6, 64).load(x)"""
    )
    assert "after line 4, in its last pass only" in only(source).message
    assert cured(source) == []


NEIGHBOURS = """
@kernel
def shift(x, work, z):
    tile, me = Tensor("UB"), block_idx()
    for n in each_tile({passes}):
        tile.load(x[me, n])
        work[me].load(tile)
        tile.load(work[(me + 1) % {blocks}])
        z[me, n].load(tile)
launched = shift[{blocks}](gm({blocks}, {passes}, 64), gm({blocks}, 64), gm({blocks}, {passes}, 64))
"""


def test_blocks_that_read_their_neighbours_have_one_race():
    found = only(NEIGHBOURS.format(blocks=8, passes=1))
    assert (found.kind, found.line, found.other_line) == ("RAW", 7, 6)
    assert "add sync_all() between line 6 and line 7" in found.message


@pytest.mark.parametrize("passes", [1, 3])
def test_sync_all_cures_blocks_that_read_their_neighbours(passes):
    assert cured(NEIGHBOURS.format(blocks=8, passes=passes)) == []


def test_sync_all_is_not_offered_to_more_blocks_than_cores():
    found = findings(NEIGHBOURS.format(blocks=100, passes=1))
    assert [("sync_all" in one.message, "two launches" in one.message) for one in found] == [(False, True)]
