import itertools
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import Chip, Tensor, autotune, each_tile, kernel, ops, sweep, wait_flag
from msot_jupyter.model.surroundings import Surroundings, surrounded
from msot_jupyter.tuning import trial
from tests.tuning.models import add, increment


@settings(max_examples=15)
@given(st.lists(st.sampled_from([512, 1024, 4096, 16384]), min_size=1, max_size=4))
def test_the_ranking_is_that_of_plain_runs_and_the_earlier_wins_a_tie(tiles):
    result = sweep(add, tile=tiles, buffers=[1, 2])
    configs = list(itertools.product(tiles, [1, 2]))
    plain = [add(*config).duration_us for config in configs]
    assert list(result.table.index) == sorted(range(len(plain)), key=plain.__getitem__)
    assert list(result.table["duration_us"]) == sorted(plain)
    assert tuple(result.best.values()) == configs[plain.index(min(plain))]
    assert result.profile.duration_us == min(plain)
    assert result.table["speedup"].iloc[0] == plain[0] / min(plain)


def test_failures_are_listed_with_reasons_and_never_win():
    def model(tile):
        if tile == "stuck":
            with Chip():
                wait_flag("PIPE-MTE2", "PIPE-V", 0)
        return add(tile)

    result = sweep(model, tile=[0, 32768, "stuck", 1 << 20, 2048])
    table = result.table
    assert result.best == {"tile": 2048}
    assert list(table["status"]) == ["best", *["failed"] * 4]
    assert table["duration_us"].count() == 1
    reasons = table["reason"]
    assert reasons[0].startswith("ZeroDivisionError")
    assert "each_tile(n // tile)" in reasons[0]
    assert reasons[1].startswith("buffer overflow: UB holds 192 KiB")
    assert reasons[2].startswith("deadlock")
    assert reasons[3] == "no instructions were issued"
    assert not result.profile_of(1).check().empty
    with pytest.raises(ZeroDivisionError):
        result.profile_of(0)


def test_full_checks_go_in_rank_order_until_one_passes(monkeypatch):
    checked, outcome_of = [], trial.outcome_of

    def noting(run, *, in_full):
        checked.extend([run.trace.duration_us] * in_full)
        return outcome_of(run, in_full=in_full)

    monkeypatch.setattr(trial, "outcome_of", noting)
    x = np.zeros(1 << 16, np.float32)
    result = sweep(partial(increment[4], x, timing="mskpp"), tile=[512, 2048], shared=[True, False])
    assert result.best == {"tile": 2048, "shared": False}
    assert len(checked) == 2
    assert checked == sorted(checked)
    assert "race on `x`" in result.table["reason"][2]
    assert result.table["status"][0] == "ok"  # it races too, but was too slow to be checked
    assert (x == 1).all()  # not even those that ran in full and failed have left a mark


def test_with_no_winner_the_arrays_are_untouched():
    x = np.zeros(4096, np.float32)
    result = sweep(lambda tile: increment[4](x, tile, shared=True), tile=[256, 512])
    assert result.best is None
    assert not x.any()
    assert "no configuration passed" in repr(result)
    with pytest.raises(ValueError, match="no configuration passed"):
        _ = result.profile


def test_each_trial_computes_on_the_arrays_as_they_were():
    x = np.zeros(8192, np.float32)

    def twice(tile):
        increment[2](x[::2], tile)
        profile = increment[2](x, tile)
        assert list(x[:2]) == [2, 1]
        return profile

    result = sweep(twice, tile=[256, 512, 1024])
    assert list(result.table["reason"]) == [""] * 3
    assert list(x[:2]) == [2, 1]


def test_only_the_winner_writes_files_and_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def model(size):
        with Chip() as chip:
            chip.enable_trace()
            Tensor("UB").load(Tensor("GM", "FP16", [size], "ND"))

    reported = []
    with surrounded(Surroundings(options={"timing": "mskpp"}, add=reported.append)):
        result = sweep(model, size=[32768, 256, 8192])
    assert reported == [result.profile]
    assert result.profile.timing == "mskpp"
    assert len(list(tmp_path.rglob("trace.json"))) == 1


def test_what_is_not_a_collection_is_passed_as_it_is():
    result = sweep(ops.add, shape=[(64, 1024)], dtype="FP16", tile=np.array([1024, 4096]), buffers={2, 1})
    assert [config["buffers"] for config in result.trials.configs] == [1, 2, 1, 2]
    assert ops.add(**result.best).duration_us == result.profile.duration_us
    assert list(result.trials.varied) == ["tile", "buffers"]


def test_a_name_may_be_that_of_a_column():
    table = sweep(lambda cycles, f: add(cycles), cycles=[1024, 2048], f=[1]).table
    assert list(table["cycles_"]) == [2048, 1024]


def test_doubtful_results_come_with_a_warning():
    assert "look for a last tile that is left out" in repr(sweep(lambda n: add(n=n), n=[1 << 16, 1 << 17]))
    assert "gives the same result" in repr(sweep(lambda tile: add(), tile=[1, 2]))
    assert not sweep(add, tile=[4096, 8192]).trials.warnings()


def test_a_model_that_has_changed_is_not_shown_as_the_one_that_was_timed():
    size = [1 << 18]
    result = sweep(lambda tile: add(tile, n=size[0]), tile=[1024, 8192])
    size[0] = 1 << 16
    with pytest.raises(ValueError, match="run the sweep again"):
        result.profile_of(0)


def test_an_interrupt_keeps_what_has_finished():
    def model(tile):
        if tile == 4096:
            raise KeyboardInterrupt
        return add(tile)

    result = sweep(model, tile=[1024, 2048, 4096, 8192])
    assert result.best == {"tile": 2048}
    assert list(result.table["status"]) == ["best", "ok", "not run", "not run"]
    assert "Interrupted: 2 of 4" in repr(result)


def test_an_unchecked_configuration_never_wins():
    calls = itertools.count()

    def model(tile):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return add(tile)

    result = sweep(model, tile=[1024, 2048])
    assert result.best is None
    assert result.table["duration_us"].count() == 2


def test_a_terminal_shows_a_bar(monkeypatch, capsys):
    monkeypatch.setattr("msot_jupyter.views.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    sweep(add, tile=[1024, 2048])
    assert capsys.readouterr().err.startswith(f"Tuning {'█' * 15}{'░' * 15} 1 of 2 configurations")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sweep(add, tiles=[1]), TypeError, "add got an unexpected keyword argument 'tiles'"),
        (lambda: sweep(add, tile=[]), ValueError, "`tile` has no values"),
        (lambda: sweep(add, tile=itertools.count()), ValueError, "limit of 100,000"),
        (lambda: sweep(add, tile=range(10**4), n=range(10**9)), ValueError, "limit of 100,000"),
        (lambda: sweep(add(), tile=[1]), TypeError, "not a Profile"),
        (lambda: sweep(increment, tile=[1]), TypeError, "not a Kernel"),
        (lambda: autotune([]), ValueError, "empty"),
        (lambda: autotune(add), TypeError, "list of dicts"),
        (lambda: autotune({"tile": [1]}), TypeError, "list of dicts"),
        (lambda: autotune([{"tile": 1}, 2]), TypeError, "No.1 is 2"),
        (lambda: autotune([{"TILE": "1"}])(add)(), TypeError, "unexpected keyword argument 'TILE'"),
        (lambda: autotune([{"tile": 1}])(add)(tile=2), TypeError, "set by the configurations"),
        (lambda: autotune([{"tile": 1}])(add)[4], TypeError, "not a @kernel"),
        (lambda: autotune([{"tile": 1}])(add).best, AttributeError, "call it first"),
        (lambda: autotune([{"tile": 1}])(increment)(), TypeError, r"increment\[block_dim\]"),
    ],
)
def test_bad_input_is_refused_at_once(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_autotune_takes_and_prints_what_mskl_does(capsys):
    configs = [{"tile": "2048", "timing": "mskpp"}, {"tile": "8192"}, {"tile": "32768"}]

    @autotune(configs=configs, warmup=500, repeat=10, device_ids=[0])
    def tuned(n, **config):
        """Launches, and returns nothing."""
        add(n=n, **config)

    result = tuned(1 << 18)
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        f"No.0: {add(2048).duration_us:.3f}μs, {{'tile': '2048', 'timing': 'mskpp'}}",
        f"No.1: {add(8192).duration_us:.3f}μs, {{'tile': '8192'}}",
    ]
    assert lines[2].startswith("No.2: failed, {'tile': '32768'}: buffer overflow")
    assert lines[3:] == ["Best config: No.1"]
    assert tuned.best == result.best == {"tile": 8192}
    assert tuned.table.equals(result.table)
    assert tuned.__doc__ == "Launches, and returns nothing."


def test_a_tuned_kernel_computes_its_outputs_once():
    x = np.arange(1 << 14, dtype=np.float32)
    result = autotune([{"tile": 256}, {"tile": 2048}])(increment)[4](x, timing="mskpp")
    assert result.best == {"tile": 2048}
    assert (x == np.arange(1 << 14) + 1).all()

    by_blocks = autotune([{"block_dim": "1"}, {"block_dim": "8"}])(increment)
    assert by_blocks(x, tile=512, timing="mskpp").best == {"block_dim": 8}
    assert (x == np.arange(1 << 14) + 2).all()


def test_a_tile_that_leaves_an_output_unwritten_does_not_win():
    @autotune([{"tile": 1024}, {"tile": 3000}])
    @kernel
    def copy(x, z, tile):
        ub = Tensor("UB")
        for i in each_tile(x.size[0] // tile):
            ub.load(x[i * tile : (i + 1) * tile])
            z[i * tile : (i + 1) * tile].load(ub)

    x, z = np.ones(4096, np.float32), np.zeros(4096, np.float32)
    result = copy[1](x, z, timing="mskpp")
    assert result.table["reason"][1].startswith("it leaves out work")
    assert result.best == {"tile": 1024}
    assert z.all()


def test_a_launch_is_swept_on_its_arrays():
    data = np.zeros(4096, np.float32)
    result = sweep(increment[2], x=data, tile=np.arange(1, 3) * 1024, timing="mskpp")
    assert repr(result).startswith("increment: the best is tile=")
    assert len(result.table) == 2
    assert (data == 1).all()
    with pytest.raises(TypeError, match="increment got an unexpected keyword argument 'tiles'"):
        sweep(increment[2], x=data, tiles=[1024])


def test_bytes_written_count_every_store_even_if_l2_keeps_it():
    result = sweep(ops.add, shape=1 << 20, dtype="FP16", tile=[2048, 8192], timing="device")
    assert list(result.table["gm_bytes_written"]) == [2 << 20, 2 << 20]
