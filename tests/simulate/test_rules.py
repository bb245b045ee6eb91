"""The rules of what a model means, one example each."""

import numpy as np
import pytest

from msot_jupyter import (
    Chip,
    Core,
    DeadlockError,
    ModelError,
    Tensor,
    each_core,
    each_tile,
    mmad,
    pipe_barrier,
    scalar_work,
    set_flag,
    vadd,
    vexp,
    vmuls,
    wait_flag,
)
from tests.models import gm, ready, timed, ub


def test_a_new_tensor_is_a_new_buffer():
    with timed() as run:
        for _ in range(2):
            x = Tensor("UB")
            x.load(gm())
            gm().load(x)
    assert run.start[2] == run.end[0] < run.end[1]


def test_a_store_does_not_wait_for_a_load_from_the_same_place():
    with timed() as run:
        data = gm()
        Tensor("UB").load(data)
        data.load(ready("UB"))
    assert run.start == [0, 0]


def test_a_scalar_tensor_is_not_waited_for():
    with timed() as run:
        scale = Tensor("UB")
        scale.load(gm(1))
        vmuls(ready("UB"), scale, Tensor("UB"))()
    assert run.start == [0, 0]


def test_a_read_issued_before_its_write_counts_as_just_after_it():
    with timed() as run:
        x = ub()
        vexp(x, Tensor("UB"))()
        x.load(gm())
        x.load(gm())
    assert (run.start[1], run.start[0], run.start[2]) == (0, run.end[1], run.end[0])


def test_a_read_that_nothing_writes_names_the_tensor_and_the_line():
    def model():
        forgotten = ub()
        forgotten[:16].load(gm(16))
        vadd(ready("UB", 16), forgotten[16:32], Tensor("UB"))()

    with pytest.raises(ModelError, match="vadd reads `forgotten`, but nothing writes it") as caught, Chip():
        model()
    assert f"line {model.__code__.co_firstlineno + 3}: vadd(" in str(caught.value)


def test_validity_belongs_to_the_chip():
    x = ub()
    with timed() as run:
        x.set_valid()
        assert x.is_valid()
        vexp(x, Tensor("UB"))()
    assert run.start == [0]
    with pytest.raises(ModelError, match="nothing writes it"), Chip():
        vexp(x, Tensor("UB"))()


def test_a_tensor_enters_each_chip_as_it_was_declared():
    x, source = Tensor("UB", buffers=2), gm(64, 64)
    rows = source[8:16]
    runs = []
    for _ in range(2):
        with timed() as run:
            assert (x.size, x.dtype, x.is_valid()) == (None, None, False)
            x.load(rows)
            source[15].load(x[0])
            x.load(rows)
        assert (x.size, x.dtype, x.is_valid()) == ([8, 64], "FP16", True)
        runs.append(run.start)
    assert runs[0] == runs[1] == [0, run.end[0], run.end[1]]


def test_a_chip_inside_another_gives_its_tensors_back():
    with timed() as run:
        x = Tensor("UB")
        x.load(gm())
        with Chip():
            x.load(gm(8))
        gm().load(x)
    assert run.start[1] == run.end[0]
    assert run.profile.events.bytes.tolist() == [8192, 8192]


def test_gm_does_not_order_cores():
    with timed() as run:
        shared = gm()
        with Core("a"):
            shared.load(ready("UB"))
        with Core("b"):
            Tensor("UB").load(shared)
    assert run.start == [0, 0]


def test_each_core_has_its_own_copy_of_an_on_chip_tensor():
    with timed() as run:
        x = Tensor("UB")
        for name in "ab":
            with Core(name):
                x.load(gm())
                vexp(x, x)()
    assert run.start[:2] == run.start[2:]


@pytest.mark.parametrize("reader_first", [False, True])
def test_a_read_of_an_invalid_tensor_waits_for_all_its_parts(reader_first):
    def read():
        with Core("reader"):
            Tensor("UB").load(shared)

    with timed() as run:
        shared = gm(3, 1024)
        shared.set_invalid()
        if reader_first:
            read()
        for part, name in enumerate("abb"):
            with Core(name):
                shared[part].load(ready("UB", 1024))
        if not reader_first:
            read()
    start = run.start.pop(0 if reader_first else -1)
    assert start == run.end[-1 if reader_first else -2] > run.cycles[1]


def test_a_read_of_another_cores_on_chip_data_waits_for_it():
    with timed() as run:
        x = Tensor("UB")
        with Core("a"):
            x.load(gm())
        with Core("b"):
            vexp(x, Tensor("UB"))()
    assert run.start[1] == run.end[0]


def test_the_kth_expectation_waits_for_the_kth_setting_of_its_own_slot_or_the_last():
    with timed() as run:
        ring = gm(2, 4096)
        with Core("consumer"):
            for step in range(6):
                Tensor("UB").load(ring[step % 2, :16], expect_value=1)
        with Core("producer"):
            for step in range(4):
                ring[step % 2].load(ready("UB"), set_value=1)
    assert run.start[:4] == run.end[6:]
    assert run.start[4:6] == run.end[3:5]


def test_an_expectation_skips_settings_of_neighbours_that_it_does_not_overlap():
    with timed() as run:
        data = gm()
        with Core("producer"):
            for at in (0, 1000, 2000):
                data[at : at + 1500].load(ready("UB", 1500), set_value=3)
        for at in (2600, 1600, 0):
            with Core(f"consumer{at}"):
                Tensor("UB").load(data[at : at + 100], expect_value=3)
    assert run.start[3:] == run.end[2::-1]


def test_an_expectation_that_nothing_sets_is_a_deadlock():
    def model():
        data = gm()
        data.load(ready("UB"), set_value=1)
        Tensor("UB").load(data, expect_value=2)

    with pytest.raises(DeadlockError, match="expects value 2, which no load into `data` sets"), Chip():
        model()


def test_a_wait_without_a_set_is_a_deadlock():
    with (
        pytest.raises(DeadlockError, match="needs a set_flag with id 3 from PIPE-MTE2, which issues none"),
        Chip(),
    ):
        wait_flag("PIPE-MTE2", "PIPE-V", 3)


def test_an_index_names_a_core_of_the_same_kind_if_that_one_answers():
    with timed() as run:
        with Core("AIC1"):
            scalar_work(1)
        for core in each_core(2, "AIV"):
            scalar_work(100 + core * 100)
            set_flag("PIPE-S", "PIPE-MTE2", 0, to_core=1 - core)
            wait_flag("PIPE-S", "PIPE-MTE2", 0, from_core=1 - core)
    assert (run.start[3], run.start[6]) == (201, 101)


@pytest.mark.parametrize("buffers", [1, 2, 3])
def test_a_load_waits_for_the_use_of_the_buffer_that_it_takes(buffers):
    with timed() as run:
        x = ub(buffers=buffers)
        for _ in range(6):
            x[:2048].load(gm(2048))
            x[2048:].load(gm(2048))  # the same buffer: it overlaps nothing there
            gm().load(x)
    assert (
        run.start[3 * buffers :: 3]
        == [max(a, b) for a, b in zip(run.end[2::3], run.end[3 * buffers - 2 :: 3], strict=False)][
            : 6 - buffers
        ]
    )
    assert run.start[2] == run.end[1]


def test_a_view_keeps_the_buffer_that_it_was_made_from():
    with timed() as run:
        x = Tensor("UB", buffers=2)
        x.load(gm())
        old = x[:]
        x.load(gm(65536))
        vexp(old, Tensor("UB"))()
        vexp(x, Tensor("UB"))()
    assert run.start[2:] == run.end[:2]


@pytest.mark.parametrize(("buffers", "waits"), [(None, False), (2, False), (1, True)])
def test_a_new_sum_takes_the_next_buffer(buffers, waits):
    with timed() as run:
        a, b = ready("L0A", 64, 64), ready("L0B", 64, 64)
        total = Tensor("L0C", "FP32", [64, 64], "NZ", buffers=buffers)
        for _ in range(2):
            for k in range(2):
                total = mmad(a, b, total, k == 0)()[0]
            Tensor("GM").load(total)
    assert run.start[2] == run.end[1]
    assert run.start[3] == run.end[2 if waits else 1]


def test_sums_keep_their_buffers():
    with timed() as run:
        a, b, total = ready("L0A", 64, 64), ready("L0B", 64, 64), Tensor("L0C")
        sums = [total := mmad(a, b, total, True)()[0] for _ in range(3)]
        Tensor("GM").load(sums[1])
    assert run.start[3] == run.end[1]


def test_a_bias_is_waited_for_and_the_result_is_new():
    with timed() as run:
        bias = Tensor("BT")
        bias.load(ready("L1", 64, dtype="FP32"))
        total = mmad(ready("L0A", 16, 32), ready("L0B", 32, 64), bias)()[0]
    assert (total.mem_type, total.dtype, total.size, bias.size) == ("L0C", "FP32", [16, 64], [64])
    assert run.start[1] == run.end[0]


def test_under_manual_sync_only_flags_and_barriers_order_pipes():
    with timed(sync="manual") as run:
        x = Tensor("UB")
        x.load(gm())
        vexp(x, x)()
        pipe_barrier()
        gm().load(x)
        scalar_work(7)
    assert run.start == [0, 0, run.end[0], run.end[2], run.end[2]]
    assert run.profile.events.unit.tolist() == ["MTE2", "VECTOR", "ALL", "MTE3", "SCALAR"]


def test_empty_slices_and_zero_counts_issue_nothing():
    with timed() as run:
        data, x = gm(100), Tensor("UB")
        for i in each_tile(4):
            x.load(data[i * 64 : i * 64 + 64])
            data[i * 64 : i * 64 + 64].load(vexp(x, x)()[0])
            for _ in each_tile(np.where(i == 3, 1, 0)):
                scalar_work(5)
    assert run.profile.events.bytes.dropna().tolist() == [128, 128, 72, 72]
    assert len(run.start) == 7


def test_cycles_are_64_bit():
    with timed() as run:
        for _ in each_tile(1000):
            scalar_work(1 << 35)
            set_flag("PIPE-S", "PIPE-V", 0)
            wait_flag("PIPE-S", "PIPE-V", 0)
    assert run.profile.cycles == 1000 * ((1 << 35) + 1) + 1


def test_a_token_goes_round_72_cores():
    with timed() as run:
        for core in each_core(72, "AIV"):
            for lap in each_tile(10):
                for _ in each_tile(np.where((core == 0) & (lap == 0), 0, 1)):
                    wait_flag("PIPE-S", "PIPE-S", 0, from_core=(core - 1) % 72)
                set_flag("PIPE-S", "PIPE-S", 0, to_core=(core + 1) % 72)
    assert run.profile.cycles == 72 * 10 * 2 - 1


def test_a_core_with_no_share_of_the_work_is_named():
    def model():
        source, target = (Tensor("GM", "FP16", [3, 64], "ND") for _ in range(2))
        for core in each_core(3, "AIV"):
            tile = Tensor("UB", "FP16", [1, 64], "ND")
            tile.load(source[core * 2 : core * 2 + 1])
            target[core].load(tile)

    with pytest.raises(ModelError, match="this one, on AIV2, may have only empty slices"), Chip():
        model()
