"""msKPP's scripts run unchanged, three ways, and write its files."""

import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from msot_jupyter.interfaces.cli import main
from msot_jupyter.simulate.timing import times as timing

MODELS = ["add", "cube_to_vector", "double_buffer", "matmul", "swish"]
FILES = [
    "Instruction_statistic.csv",
    "Pipe_statistic.csv",
    "instruction_cycle_consumption.html",
    "trace.json",
]
SCRIPT = """import sys
from mskpp import *
from sizes import N
with Chip("Ascend910B1") as chip:
    chip.enable_metrics()
    Tensor("UB").load(Tensor("GM", sys.argv[1], [N], format="ND"))
"""


def rows_of(path):
    with path.open(newline="") as file:
        return {row["Pipe"]: row for row in csv.DictReader(file)}


def slices_of(path):
    lanes = defaultdict(list)
    for event in json.loads(path.read_text())["traceEvents"]:
        if event["ph"] == "X":
            lanes[event["pid"], event["tid"]].append(event)
    return lanes


@pytest.mark.parametrize("way", ["magic", "plain cell", "command"])
@pytest.mark.parametrize("model", MODELS)
def test_a_reference_model_runs_unchanged(model, way, shared, cell):
    script = shared / "mskpp" / "models" / f"{model}.py"
    if way == "command":
        assert main(["run", str(script)]) == 0
    else:
        cell(("%%kpp\n" if way == "magic" else "") + script.read_text())
    (folder,) = Path.cwd().iterdir()
    assert sorted(path.name for path in folder.iterdir()) == FILES
    ours, theirs = (
        rows_of(at / "Pipe_statistic.csv") for at in (folder, shared / "mskpp" / "expected" / model)
    )
    assert ours.keys() == theirs.keys()
    assert float(ours["Total"]["Duration(us)"]) == pytest.approx(
        float(theirs["Total"]["Duration(us)"]), rel=0.005
    )
    assert all(ours[pipe][column] == theirs[pipe][column] for pipe in ours for column in ("Size(B)", "Ops"))


@pytest.mark.parametrize("model", MODELS)
def test_given_mskpps_costs_every_instruction_starts_on_the_same_cycle(model, shared, tmp_path, monkeypatch):
    expected = slices_of(shared / "mskpp" / "expected" / model / "trace.json")
    events = [event for lane in expected.values() for event in lane]
    cycles = {
        (e["name"], e["args"].get("Size(B)") or e["args"].get("Ops", 1)): e["args"]["Cycle"] for e in events
    }
    fitted = timing.mskpp_costs

    def their_costs(program, hit_ratio):
        # vconv's cost depends on its dtypes, which the trace lacks; ours is exact there.
        costs = zip(program.signatures, fitted(program, hit_ratio), strict=True)
        return timing.np.array(
            [cost if one.name == "VCONV" else cycles[one.name, one.work] for one, cost in costs]
        )

    monkeypatch.setattr(timing, "mskpp_costs", their_costs)
    monkeypatch.chdir(tmp_path)
    main(["run", str(shared / "mskpp" / "models" / f"{model}.py")])
    ours = slices_of(next(tmp_path.glob("MSKPP*/trace.json")))
    for lane, theirs in expected.items():
        for mine, event in zip(ours[lane], theirs, strict=True):
            assert mine == event | {key: pytest.approx(event[key], abs=1e-9) for key in ("ts", "dur")}


def test_the_command_passes_arguments_finds_modules_and_writes_through_a_symlink(tmp_path):
    work = tmp_path / "shared folder"
    work.mkdir()
    work.chmod(0o777)
    (tmp_path / "link").symlink_to(work)
    (tmp_path / "model.py").write_text("\ufeff" + SCRIPT, newline="\r\n")
    (tmp_path / "sizes.py").write_text("N = 64")
    command = [Path(sys.executable).with_name("msot"), "run", tmp_path / "model.py", "FP32"]
    done = subprocess.run(command, cwd=tmp_path / "link", capture_output=True, text=True, check=True)
    assert done.stdout.startswith("model: ")
    assert rows_of(next(work.glob("MSKPP*/Pipe_statistic.csv")))["Total"]["Size(B)"] == "256"


def test_the_command_shows_only_the_scripts_frames(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(SCRIPT.replace("from sizes import N", "N = 1"))
    assert main(["run", "model.py", "FP8"]) == 1
    shown = capsys.readouterr().err
    assert "unknown dtype 'FP8'" in shown
    assert shown.count('File "') == shown.count('File "model.py", line 6') == 1
    assert main(["run", "missing.py"]) == 2
    assert "there is no file missing.py" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["model.py"]


def test_measured_times_are_added_to_the_pipe_table(cell):
    Path("measured.csv").write_text("aiv_time(us),aiv_mte2_time(us)\n2.0,1.0\n")
    cell(
        SCRIPT.replace("from sizes import N", "N = 64").replace("sys.argv[1]", "'FP16'")
        + '    chip.set_prof_summary_path("measured.csv")'
    )
    row = rows_of(next(Path.cwd().glob("MSKPP*/Pipe_statistic.csv")))["PIPE-MTE2"]
    assert float(row["ProfRatio_0"]) == pytest.approx(1.0 / float(row["Duration(us)"]), abs=1e-4)


def test_the_scheduler_and_the_logger_import(cell):
    cell("from mskpp._C import task_schedule\nfrom mskpp.utils import logger\nimport mskpp._C.task_schedule")
    shown = cell(
        "for size in (1024, 1024):\n"
        "    with mskpp.Chip('Ascend910B1') as chip:\n"
        "        Tensor('UB').load(Tensor('GM', 'FP16', [size], 'ND'))\n"
        "    mskpp._C.task_schedule.Schedule().clean()\n"
        "    logger.debug('cleaned')\n"
        "    print(len(chip.profile.events))"
    )
    assert shown.split() == ["1", "1"]


@pytest.mark.parametrize("module", ["mskpp", "mskl"])
def test_autotune_is_found_under_huaweis_names(module, tmp_path, capsys):
    (tmp_path / "tune.py").write_text(
        f"import mskl, mskpp\n@{module}.autotune(configs=[{{'tile': '64'}}, {{'tile': '4096'}}])\n"
        "def copy(tile):\n"
        "    with mskpp.Chip('Ascend910B1'):\n"
        "        data = mskpp.Tensor('GM', 'FP16', [8192], 'ND')\n"
        "        for at in range(0, 8192, tile):\n"
        "            mskpp.Tensor('UB').load(data[at : at + tile])\n"
        "copy()"
    )
    assert main(["run", "--quiet", str(tmp_path / "tune.py")]) == 0
    assert "Best config: No.1" in capsys.readouterr().out


def test_what_takes_a_binary_in_mskl_says_what_to_use(cell):
    assert "ascendc.project(folder)" in cell("import mskl\nmskl.tiling_func('Add')", fails=True)


def test_an_installed_mskl_is_kept(tmp_path, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "mskl", raising=False)
    (tmp_path / "mskl.py").write_text("print('the real one')")
    (tmp_path / "model.py").write_text("import sys, mskl\ndel sys.modules['mskl']")
    assert main(["run", str(tmp_path / "model.py")]) == 0
    assert "the real one" in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["gbk", "ascii", "cp1252"])
def test_the_command_writes_in_any_encoding(tmp_path, encoding):
    (tmp_path / "模型.py").write_text("from msot_jupyter import ops\nprint(ops.add(1024), '2×')", "utf-8")
    command = [sys.executable, "-c", "from msot_jupyter.interfaces.cli import main; exit(main())"]
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*command, "run", tmp_path / "模型.py"], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert (" µs" if encoding == "cp1252" else " us") in done.stdout.decode(encoding)
