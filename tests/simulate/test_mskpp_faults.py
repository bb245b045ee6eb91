"""Models that msKPP gets wrong, each with the right answer, in both timings."""

from pathlib import Path

import pytest

from msot_jupyter import (
    Chip,
    Core,
    DeadlockError,
    Tensor,
    mmad,
    mskpp,
    set_flag,
    vadd,
    vaxpy,
    vbrcb,
    vcadd,
    vexp,
    vmadd,
    vmaddrelu,
    vmla,
    wait_flag,
)
from tests.models import gm, ready, timed, ub


@pytest.fixture(params=["mskpp", "device"])
def timing(request):
    return request.param


def test_each_use_of_a_reloaded_tensor_waits_for_its_own_load(timing):
    with timed(timing) as run:
        x = Tensor("UB")
        for _ in range(3):
            x.load(gm(16384))
            vexp(x, Tensor("UB"))()
    assert run.start[1::2] == run.end[0::2]
    assert run.start[2::2] == run.end[1:-1:2]  # and each load for the use before it


def test_a_store_waits_for_the_last_of_two_writes_in_place(timing):
    with timed(timing) as run:
        x = Tensor("UB")
        x.load(gm())
        vexp(x, x)()
        vexp(x, x)()
        gm().load(x)
    assert run.start[1:] == run.end[:-1]


def test_a_load_waits_for_the_store_to_its_source(timing):
    with timed(timing) as run:
        scratch = gm()
        scratch.load(ready("UB"))
        Tensor("UB").load(scratch)
    assert run.start[1] == run.end[0]


def test_an_instruction_on_slices_waits_for_both_inputs(timing):
    with timed(timing) as run:
        a, b = Tensor("UB"), Tensor("UB")
        a.load(gm(256))
        b.load(gm(65536))
        vadd(a[0:128], b[0:128], Tensor("UB"))()
    assert run.start[2] == run.end[1]


def test_a_tensor_loaded_in_halves_is_used_after_both(timing):
    with timed(timing) as run:
        x = Tensor("UB", size=[4096])
        x[:2048].load(gm(2048))
        x[2048:].load(gm(2048))
        vexp(x[:16], Tensor("UB"))()
        vexp(x, Tensor("UB"))()
    assert run.start[2] == run.end[0]
    assert run.start[3] == run.end[1]


@pytest.mark.parametrize(
    ("view", "overlaps"),
    [
        (lambda x: x[:, 32:][8:, :][:4, :1], True),
        (lambda x: x[:, 48:][8:, :][:4, :1], False),
        (lambda x: x[:, :32], False),
        (lambda x: x[16:], False),
        (lambda x: x[15, 47:49], True),
        (lambda x: x[::-1][:48], False),
        (lambda x: x[::-1][:49], True),
        (lambda x: x[:, 31::17], False),
        (lambda x: x[:, 30::17], True),
        (lambda x: x[..., 40][None], True),
    ],
)
def test_views_of_views_wait_only_for_the_block_that_they_share(view, overlaps):
    with timed() as run:
        x = ub(64, 64, is_inited=True)
        x[8:16, 32:48].load(gm(8, 16))
        vexp(view(x), Tensor("UB"))()
    assert run.start[1] == (run.end[0] if overlaps else 0)


@pytest.mark.parametrize("accumulate", [vmla, vmadd, vmaddrelu, lambda x, _, z: vaxpy(x, 2.0, z)])
def test_an_accumulating_instruction_reads_its_output(accumulate, timing):
    with timed(timing) as run:
        x, z = ready("UB"), Tensor("UB", buffers=2)
        z.load(gm())
        accumulate(x, x, z)()  # it would not wait if it moved to the other buffer
        gm().load(z)
    assert run.start[1:] == run.end[:-1]


def test_a_reduction_leaves_its_input_alone():
    with timed() as run:
        source, x = gm(64, 128), Tensor("UB")
        x.load(source)
        sums = vcadd(x, Tensor("UB"), 128)()[0]
    assert (source.size, x.size, sums.size) == ([64, 128], [64, 128], [64])
    assert run.cycles[1] == 449
    assert run.profile.events.ops[1] == 64 * 128


def test_a_broadcast_leaves_its_input_alone_and_costs_its_output():
    with timed() as run:
        x = ready("UB", 64, 8, dtype="UINT16")
        wide = vbrcb(x, Tensor("UB"), 16)()[0]
    assert (x.size, wide.size, run.cycles) == ([64, 8], [64, 128], [65])


def test_a_flag_id_is_matched_in_order(timing):
    with timed(timing, sync="manual") as run:
        for _ in range(3):
            Tensor("UB").load(gm())
            set_flag("PIPE-MTE2", "PIPE-V", 0)
            wait_flag("PIPE-MTE2", "PIPE-V", 0)
    assert run.start[2::3] == run.end[1::3]


def test_a_deadlock_lists_the_cycle_with_its_lines(timing):
    def model():
        with Core("a"):
            wait_flag("b_PIPE-V", "a_PIPE-V", 1)
            set_flag("a_PIPE-V", "b_PIPE-V", 2)
        with Core("b"):
            Tensor("UB").load(gm())
            wait_flag("a_PIPE-V", "b_PIPE-V", 2)
            set_flag("b_PIPE-V", "a_PIPE-V", 1)

    with pytest.raises(DeadlockError) as caught, Chip(timing=timing):
        model()
    line = model.__code__.co_firstlineno
    message = str(caught.value)
    pipe = "PIPE-S" if timing == "device" else "PIPE-V"  # on the chip the scalar unit waits for other cores
    assert f"a {pipe}: wait_flag waits for line {line + 7}'s set_flag on b PIPE-V" in message
    assert f"b {pipe}: wait_flag waits for line {line + 3}'s set_flag on a PIPE-V" in message
    assert f'line {line + 2}: wait_flag("b_PIPE-V", "a_PIPE-V", 1)' in message
    assert caught.value.profile.events.name.tolist() == ["MOV-GM_TO_UB"]


def test_a_second_chip_does_not_keep_the_first_ones_hit_ratio():
    def cycles(ratio):
        with mskpp.Chip("Ascend910B1") as chip:
            if ratio is not None:
                chip.set_cache_hit_ratio({"cache_hit_ratio": ratio})
            gm().load(ready("UB"))
        return chip.profile.cycles

    before, hot, after = cycles(None), cycles(1.0), cycles(None)
    assert before == after == pytest.approx(4.5 * hot, rel=0.01)


def test_chips_within_a_second_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = []
    for _ in range(3):
        with mskpp.Chip("Ascend910B1") as chip:
            chip.enable_trace()
            folders.append(Path(chip.output_dir))
            gm().load(ready("UB"))
    assert folders == sorted(tmp_path.glob("MSKPP" + "[0-9]" * 14))
    assert all((folder / "trace.json").is_file() for folder in folders)


@pytest.mark.parametrize(("dtype", "cycles"), [("FP16", 512), ("BF16", 512), ("INT8", 256), ("FP32", 2048)])
def test_mmad_runs_at_each_dtypes_rate(dtype, cycles, timing):
    with timed(timing) as run:
        total = mmad(
            ready("L0A", 128, 128, dtype=dtype), ready("L0B", 128, 128, dtype=dtype), Tensor("L0C"), True
        )()[0]
    assert total.dtype == ("INT32" if dtype == "INT8" else "FP32")
    # A device's instruction also has a start-up cost.
    assert run.cycles[0] == cycles if timing == "mskpp" else cycles <= run.cycles[0] <= cycles * 1.25


def test_what_no_chip_could_do_runs_and_is_a_finding(timing):
    with timed(timing) as run:
        mmad(ready("L0A", 16, 32), ready("L0B", 64, 16), Tensor("L0C"), True)()
        Tensor("UB").load(gm(16 << 20))
    errors = run.profile.check().query("severity == 'error'")
    assert set(errors.line) == set(run.profile.events.line)


def test_int4_is_half_a_byte(timing):
    with timed(timing) as run:
        Tensor("UB").load(gm(4097, dtype="INT4"))
    assert run.profile.events.bytes[0] == 2049
