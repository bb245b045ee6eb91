import gzip
import shutil
import sys
import zipfile

import pytest

from msot_jupyter.formats import archive
from msot_jupyter.profile import read
from tests.reading import files
from tests.reading.files import write


@pytest.fixture
def launches(tmp_path):
    for name in (
        "device0/add/0",
        "device0/add/10",
        "device0/add/2",
        "device0/add_relu/0",
        "device1/Matmul_ab12/0",
    ):
        files.on_board(tmp_path / "OPPROF" / name, name, stamp="_20240603022812284")
    return tmp_path / "OPPROF"


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder.parent, folder.name)


def test_several_launches_are_listed(launches):
    with pytest.raises(
        ValueError, match=r"holds 5 results.*\n  device0/add/0\n  device0/add/2\n  device0/add/10"
    ):
        read(launches)


@pytest.mark.parametrize(
    ("kernel", "chosen"),
    [("add/2", "device0/add/2"), ("add_relu", "device0/add_relu/0"), ("matmul", "device1/Matmul_ab12/0")],
)
def test_a_launch_is_chosen_by_name(launches, kernel, chosen):
    assert read(launches, kernel).name == read(zipped(launches), kernel=kernel).name == chosen


def test_a_name_that_fits_several_or_none(launches):
    with pytest.raises(ValueError, match="has 3 results that match 'add'"):
        read(launches, "add")
    with pytest.raises(ValueError, match=r"no result named 'conv'(.|\n)*Matmul"):
        read(launches, "conv")
    with pytest.raises(ValueError, match="no result named 'conv'; its only one is"):
        read(launches / "device1", "conv")


def test_other_files_and_copies_are_passed_over(tmp_path):
    files.on_board(tmp_path)
    shutil.copy(tmp_path / "PipeUtilization.csv", tmp_path / "PipeUtilization copy.csv")
    for name in ("notes.csv", "config.json", "input_x.bin", "._Memory.csv", "dump/trace.json"):
        write(tmp_path / name, "anything")
    assert read(tmp_path).name == "add"


def test_two_launches_in_one_folder_are_not_mixed(tmp_path):
    for stamp in ("_20240603022812284", "_20240603022812999"):
        files.on_board(tmp_path, stamp=stamp)
    with pytest.raises(ValueError, match="more than one file of a kind"):
        read(tmp_path)


def test_one_file_is_recognised_under_any_name(tmp_path):
    assert read(write(tmp_path / "result", files.container(files.device_blocks()))).name == "add"
    assert (
        read(write(tmp_path / "pipes.txt", files.metrics(files.VECTOR_ROW | files.PIPE_FIGURES))).cycles
        == 18000
    )
    packed = gzip.compress(b'[{"ph":"X","ts":1,"dur":2}]')
    assert read(write(tmp_path / "t.json.gz", packed)).duration_us == 2


def test_wrong_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere: no such file or folder"):
        read(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="the folder is empty"):
        read(tmp_path)
    with pytest.raises(ValueError, match=r"kernel\.cpp: it is not a trace"):
        read(write(tmp_path / "kernel.cpp", "int main();"))
    with pytest.raises(ValueError, match="no result of `msprof op`"):
        read(tmp_path)


def test_an_error_inside_a_zip_names_the_zip(tmp_path):
    write(files.on_board(tmp_path / "run") / "Memory.csv", "")
    with pytest.raises(ValueError, match=r"run\.zip.run.Memory\.csv: the file is empty"):
        read(zipped(tmp_path / "run"))


def test_a_truncated_zip(tmp_path):
    zipped(files.on_board(tmp_path / "run"))
    with pytest.raises(ValueError, match=r"cut\.zip: the archive is truncated"):
        read(write(tmp_path / "cut.zip", (tmp_path / "run.zip").read_bytes()[:-30]))


def test_a_zip_writes_nothing_outside_its_own_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as packed:
        packed.writestr("run\\OpBasicInfo.csv", files.basic_info())
        packed.writestr("../../escaped.csv", "x")
        packed.writestr(str(tmp_path / "absolute.csv"), "x")
    assert read(tmp_path / "run.zip").name == "add"
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["run.zip", "scratch"]


def test_archives_are_refused_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100)
    for path in (
        zipped(files.on_board(tmp_path / "run")),
        write(tmp_path / "t.gz", gzip.compress(bytes(101))),
    ):
        with pytest.raises(ValueError, match="unpacks to more than the limit"):
            read(path)


def test_a_long_read_shows_a_bar_on_a_terminal_and_clears_it(tmp_path, monkeypatch, capsys):
    path = write(tmp_path / "trace.json", files.operator_trace(files.all_core_events()))
    monkeypatch.setattr("msot_jupyter.views.progress.QUIET_SECONDS", 0)
    read(path)
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    read(path)
    bar, blank, _ = capsys.readouterr().err.split("\r")
    assert bar.startswith("Reading " + "█" * 30)
    assert blank == " " * len(bar)
