import subprocess
import sys
import threading

import pytest

from msot_jupyter import Chip, DeadlockError, ModelError, Tensor, mskpp, scalar_work, wait_flag
from msot_jupyter.hardware.chips import CHIPS
from tests.models import gm


@pytest.mark.parametrize("chip", CHIPS, ids=lambda chip: chip.name)
def test_every_chip_is_known_in_any_letter_case_and_runs_at_its_clock(chip):
    with Chip(chip.name.upper()) as opened:
        scalar_work(1_000_000)
    assert opened.profile.chip == chip.name
    assert opened.profile.events.end_us[0] - opened.profile.events.start_us[0] == pytest.approx(
        1e6 / chip.mhz, rel=0.01
    )


def test_mskpps_timing_is_a_910b1_whatever_the_name_and_says_so():
    profiles = []
    for name in ("Ascend910B1", "Ascend910B4"):
        with mskpp.Chip(name) as chip:
            Tensor("UB").load(gm())
        profiles.append(chip.profile)
    assert profiles[0].duration_us == profiles[1].duration_us
    assert "whatever the chip" in repr(profiles[1])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Chip("Ascend910B20"), "unknown chip 'Ascend910B20'.*Ascend910B1, .*Ascend910_9392"),
        (lambda: Chip("Ascend910B1", "yes"), "debug_mode must be True or False"),
        (lambda: Chip(timing="fast"), "timing is 'device' or 'mskpp', not 'fast'"),
        (lambda: Chip().set_cache_hit_ratio(0.5), "takes {"),
        (lambda: Chip().set_cache_hit_ratio({"cache_hit_ratio": 50}), "from 0 to 1, not 50"),
        (lambda: Chip().set_cache_hit_ratio({"cache_hit_ratio": float("nan")}), "from 0 to 1"),
        (lambda: Chip().profile, "once the `with` block has ended"),
    ],
)
def test_bad_options_are_refused(make, message):
    with pytest.raises(ModelError, match=message):
        make()


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_an_empty_model_has_no_events_and_leaves_no_folder(timing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Chip(timing=timing) as chip:
        pass
    assert chip.profile.events.empty
    assert not list(tmp_path.iterdir())


def test_debug_mode_lists_every_blocked_pipe_and_writes_nothing(tmp_path, monkeypatch):
    def model(chip):
        chip.enable_trace()
        assert chip.output_dir
        wait_flag("PIPE-V", "PIPE-MTE2", 0)
        x = Tensor("UB")
        x.load(gm())
        gm().load(x)

    monkeypatch.chdir(tmp_path)
    with (
        pytest.raises(DeadlockError, match="also blocked: PIPE-MTE3"),
        mskpp.Chip("Ascend910B1", True) as chip,
    ):
        model(chip)
    assert not list(tmp_path.iterdir())


def test_chips_in_two_threads_are_independent():
    both_open, cycles = threading.Barrier(2), {}

    def model(work):
        with Chip(timing="mskpp") as chip:
            both_open.wait()
            scalar_work(work)
            both_open.wait()
        cycles[work] = chip.profile.cycles

    threads = [threading.Thread(target=model, args=[work]) for work in (5, 7)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert cycles == {5: 5, 7: 7}


def test_loading_the_extension_imports_nothing_heavy():
    code = (
        "import sys, IPython\n"
        "IPython.InteractiveShell.instance().run_line_magic('load_ext', 'msot_jupyter')\n"
        "print(*{'pandas', 'bqplot', 'ipywidgets', 'anywidget', 'joblib'} & sys.modules.keys())"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
        == "\n"
    )
