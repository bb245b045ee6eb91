"""racecheck, initcheck and synccheck."""

import pytest

from msot_jupyter.check import coverage
from tests.findings.models import MISSING_FLAG, findings, only, summary


def test_a_race_gives_both_lines_the_tensor_and_the_cure():
    found = only(MISSING_FLAG.format(tiles=6), sync="manual")
    assert summary(found) == ("racecheck", "error", "WAR", 4)
    assert (found.other_line, found.tensor, found.count) == (7, "x", 5)
    assert found.message.endswith("add set_flag/wait_flag from PIPE-MTE3 to PIPE-MTE2 before line 4")
    assert [line.partition(", ")[2] for line in found.code] == [
        "line 4: x.load(source[i])",
        "line 7: target[i].load(x)",
    ]


def test_data_orders_the_pipes_unless_sync_is_manual():
    assert not findings(MISSING_FLAG.format(tiles=6))


def test_lucky_timing_hides_nothing():
    found = findings(
        """
        x = Tensor("UB")
        x.load(gm(64))
        scalar_work(1_000_000)
        set_flag("PIPE-S", "PIPE-V", 0)
        wait_flag("PIPE-S", "PIPE-V", 0)
        vexp(x, Tensor("UB"))()
        """,
        sync="manual",
    )
    assert [summary(one) for one in found] == [("racecheck", "error", "RAW", 6)]


def test_a_store_can_overtake_a_load_of_the_same_gm():
    found = only("""
        data, x = gm(64), Tensor("UB")
        x.load(data)
        data.load(loaded("UB", 64))
        gm(64).load(x)
    """)
    assert (found.kind, found.line, found.other_line) == ("WAR", 3, 2)


HANDOVER = """
work, x = gm(64), Tensor("UB")
for i in each_tile(6):
    with Core("AIC0"):
        work.load(loaded("L1", 64))
        if {flags}: set_flag("PIPE-MTE3", "PIPE-MTE2", 0, to_core="AIV0")
    with Core("AIV0"):
        if {flags}: wait_flag("PIPE-MTE3", "PIPE-MTE2", 0, from_core="AIC0")
        x.load(work)
        gm(64).load(x)
"""


def test_gm_shared_without_flags():
    found = findings(HANDOVER.format(flags=False))[-1]
    assert (found.kind, found.line, found.cores) == ("RAW", 8, "AIC0, AIV0")


@pytest.mark.parametrize("timing", ["mskpp", "device"])
def test_a_workspace_reused_without_a_flag_back(timing):
    found = only(HANDOVER.format(flags=True), timing=timing)
    assert (found.kind, found.line, found.other_line) == ("WAR", 4, 8)


@pytest.mark.parametrize("stride", [0, 48])
def test_cores_that_write_the_same_gm(stride):
    race = only(f"""
        out = gm(4096)
        for core in each_core(48, "AIV"):
            out[core * {stride} : core * {stride} + 64].load(loaded("UB", 64))
    """)
    assert (race.check, race.kind, race.cores) == ("racecheck", "WAW", "AIV0-47")
    assert race.message.endswith('give each core its own part, or sum with atomic="add"')


def test_a_read_of_a_partly_written_tensor():
    found = only("""
        x = Tensor("UB", "FP16", [8, 64], "ND")
        x[:, :32].load(gm(8, 32))
        x[1:, 32:].load(gm(7, 32))
        gm(8, 64).load(vexp(x, Tensor("UB"))()[0])
    """)
    assert summary(found) == ("initcheck", "error", "uninitialised read", 4)
    assert found.message.startswith(
        "vexp reads 1 KiB of `x`, but 64 bytes of that were never written: line 3"
    )


def test_each_buffer_starts_empty():
    found = only("""
        x = Tensor("UB", "FP16", [64], "ND", buffers=2)
        for size in (64, 32, 32, 32):
            x.load(gm(size))
            gm(64).load(x)
    """)
    assert found.count == 2


def test_an_accumulator_that_is_never_cleared():
    found = only('x, total = loaded("UB", 64), Tensor("UB", "FP16", [64], "ND")\nvmla(x, x, total)()')
    assert (found.severity, found.tensor) == ("error", "total")
    assert "vector_dup" in found.message


def test_a_scalar_that_is_never_loaded_is_only_a_warning():
    assert only('x = loaded("UB", 64)\nvadds(x, Tensor("UB", "FP16", [1], "ND"), x)()').severity == "warning"


HALF_A_WORKSPACE = """
work, x = gm(64, 64), Tensor("UB")
work.set_invalid()
with Core("AIV0"):
    x.load(work)
    gm(64, 64).load(x)
with Core("AIC0"):
    work[:, :32].load(loaded("L1", 64, 32))
"""


def test_a_partly_written_workspace():
    assert summary(only(HALF_A_WORKSPACE)) == ("initcheck", "error", "uninitialised read", 4)


def test_what_is_too_scattered_to_check_does_not_pass_as_clean(monkeypatch):
    monkeypatch.setattr(coverage, "MAX_INTERVALS", 10)
    assert only(HALF_A_WORKSPACE).kind == "not checked"


SET, WAIT = (f'{name}_flag("PIPE-V", "PIPE-MTE3", {{0}})\n' for name in ("set", "wait"))


def test_an_unpaired_set():
    assert summary(only(SET.format(0))) == ("synccheck", "warning", "unpaired flag", 1)


def test_a_wait_repeated_with_only_a_barrier_between():
    found = only(
        (SET + 'vexp(loaded("UB", 64), Tensor("UB"))()\n')
        .join(["", WAIT + 'pipe_barrier("PIPE-MTE3")\n', WAIT])
        .format(0)
    )
    assert (found.kind, found.line, found.other_line) == ("redundant flag", 7, 3)


def test_ids_past_the_hardwares_count_only_under_manual_sync():
    assert not findings((SET + WAIT).format(8))
    assert not findings((SET + WAIT).format(7), sync="manual")
    found = findings((SET + WAIT).format(8), sync="manual")
    assert {(one.kind, one.severity) for one in found} == {("event id too large", "error")}


def test_a_wait_that_nothing_releases():
    assert summary(only(WAIT.format(3))) == ("synccheck", "error", "deadlock", 1)


def test_a_cycle_of_waits_names_each():
    found = only("""
        wait_flag("PIPE-V", "PIPE-MTE2", 0)
        set_flag("PIPE-MTE2", "PIPE-V", 0)
        wait_flag("PIPE-MTE2", "PIPE-V", 0)
        set_flag("PIPE-V", "PIPE-MTE2", 0)
    """)
    assert (found.kind, found.line, found.other_line) == ("deadlock", 1, 3)
    assert "waits for line 4's set_flag" in found.message


WORKSPACE = """
@kernel
def swap(x, z, shared=None):
    workspace = gm(2, 16) if shared is None else shared
    tile, other = Tensor("UB"), 1 - block_idx()
    tile.load(x[block_idx()])
    workspace[block_idx()].load(tile)
    set_flag("PIPE-MTE3", "PIPE-MTE2", 0, to_core=other)
    wait_flag("PIPE-MTE3", "PIPE-MTE2", 0, from_core=other)
    tile.load(workspace[other])
    z[block_idx()].load(tile)
launched = swap[2](np.ones((2, 16), "f2"), np.ones((2, 16), "f2"), {})
"""


def test_a_block_cannot_read_another_blocks_copy_of_a_workspace():
    found = only(WORKSPACE.format("None"))
    assert summary(found) == ("initcheck", "error", "uninitialised read", 9)
    assert found.message.endswith("pass a shared workspace as an argument")
    assert not findings(WORKSPACE.format("gm(2, 16)"))


def test_an_instruction_in_place_that_is_never_called_is_found():
    found = only("""
        x = loaded("UB", 64)
        vexp(x, x)
        gm(64).load(x)
        def never_run():
            vexp(x, x)
    """)
    assert summary(found) == ("initcheck", "warning", "instruction never called", 2)
    assert found.message == "vexp is built but never called, so it does nothing; write vexp(...)()"


def test_a_users_function_may_have_an_instructions_name():
    assert not findings("""
        def vexp(x):
            vln(x, x)()
        x = loaded("UB", 64)
        vexp(x)
        gm(64).load(x)
    """)


def test_a_loop_whose_flag_was_not_primed_is_told_so():
    found = only("""
        for _ in each_tile(4):
            wait_flag("PIPE-V", "PIPE-MTE2", 1)
            set_flag("PIPE-MTE2", "PIPE-V", 0)
            wait_flag("PIPE-MTE2", "PIPE-V", 0)
            set_flag("PIPE-V", "PIPE-MTE2", 1)
    """)
    assert found.message.endswith(
        'if line 2 waits for a free buffer, put set_flag("PIPE-V", "PIPE-MTE2", 1) before the loop'
    )
