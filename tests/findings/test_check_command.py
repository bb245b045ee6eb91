"""`msot check` never passes what it did not check."""

import linecache
from pathlib import Path

import pytest

from msot_jupyter.check import coverage
from msot_jupyter.interfaces.cli import main

HEAD = """\
import multiprocessing, runpy, subprocess, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from msot_jupyter import *
def gm(*size):
    return Tensor("GM", "FP16", list(size), "ND")
def copy(size=64, sync=None):
    with Chip(sync=sync) as chip:
        x = Tensor("UB")
        x.load(gm(size))
        gm(size).load(x)
    return chip.profile
def late():
    time.sleep(0.05)
    copy()
"""
ELSEWHERE = {
    "a sweep": "sweep(copy, size=[64, 128])",
    "a pool of threads": "list(ThreadPoolExecutor(2).map(copy, [64, 128]))",
    "a pool that is left running": "sys.pool = ThreadPoolExecutor(1); sys.pool.submit(late)",
    "a thread that outlives the script": "threading.Thread(target=late).start()",
    "a child process": "copy() if sys.argv[1:] else subprocess.run([sys.executable, __file__, 'child'])",
}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(body, *options):
        Path("model.py").write_text(HEAD + body)
        linecache.checkcache()  # an earlier test had a file of this name
        return main(["check", *options, "model.py"]), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("name", ELSEWHERE)
def test_models_are_checked_wherever_they_run(check, name):
    body = f'copy(sync="auto")\n{ELSEWHERE[name]}'
    status, printed = check(body)
    assert (status, "model 2 on Ascend910B1: no findings" in printed) == (0, True), printed
    status, printed = check(body, "--sync", "manual", "--chip", "910B4")
    assert (status, "RAW race on `x`" in printed) == (1, True), printed


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ('wait_flag("PIPE-V", "PIPE-S", 0)', "error (synccheck): deadlock"),
        ('gm(8).load(Tensor("UB", "FP16", [8], "ND"))', "line 17: with Chip():"),
        ("1 / 0", "not checked, since it did not run to its end"),
        ("sys.exit(0)", "not checked, since it did not run to its end"),
        ("pass", "not checked, since it issued no instructions"),
    ],
)
def test_a_model_that_fails_in_silence_does_not_pass(check, inside, words):
    status, printed = check(f"copy()\ntry:\n  with Chip():\n    {inside}\nexcept Exception:\n  pass")
    assert (status, words in printed) == (1, True), printed


def test_a_check_that_gives_up_does_not_pass(check, monkeypatch):
    monkeypatch.setattr(coverage, "MAX_INTERVALS", 10)
    status, printed = check("""
with Chip():
    x = Tensor("UB", "FP16", [64, 64], "ND")
    x[::2, ::3].load(gm(32, 22))
    gm(64, 64).load(x)
""")
    assert (status, "initcheck is incomplete" in printed) == (1, True), printed
