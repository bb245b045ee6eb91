from pathlib import Path

import pytest
from IPython.core.error import UsageError

from msot_jupyter.interfaces.cli import main
from msot_jupyter.interfaces.magics.msopgen import MsopgenMagics
from msot_jupyter.opgen import generate
from tests.opgen.definitions import operator, saved


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_takes_msopgens_flags(tmp_path, capsys):
    file, out = saved(tmp_path, [operator(), operator("Other")]), tmp_path / "new/out"
    flags = ["-c", "ai_core-ascend910b3", "-f", "pytorch", "-lan", "cpp", "-op", "Other", "-m", "0"]
    assert main(["gen", "-i", str(file), "-out", str(out), *flags]) == 0
    assert "compute() in other_kernel.py" in capsys.readouterr().out
    assert sorted(path.relative_to(out).as_posix() for path in contents(out)) == [
        "CMakeLists.txt",
        "CMakePresets.json",
        "build.sh",
        "op_host/CMakeLists.txt",
        "op_host/other.cpp",
        "op_kernel/CMakeLists.txt",
        "op_kernel/other.cpp",
        "op_kernel/other_tiling.h",
        "other.ipynb",
        "other_cpp.py",
        "other_kernel.py",
        "other_reference.py",
        "other_tiling.py",
        "test_other.py",
        "test_other_cpp.py",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-f", "jax"], "-f cannot be 'jax'; write one of tf"),
        (["-lan", "c"], "write one of py, cpp"),
        (["-m", "2"], "write one of 0, 1"),
        (["-m", "1"], "there is no folder"),
        (["-c", "aicpu"], "only AI Core operators"),
        (["-c", 'ai_core-x"); f("'], "write ai_core-ascend910b1"),
        (["-i", "missing.json"], "there is no file missing.json"),
        (["-i", "ops.xlsx"], "spreadsheets are not read"),
    ],
)
def test_a_wrong_flag_is_explained(tmp_path, capsys, flags, message):
    assert main(["gen", "-i", str(saved(tmp_path, operator())), "-out", str(tmp_path / "out"), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_magic(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, [operator(), operator("Other")])
    MsopgenMagics().msopgen('gen -i definition.json -out "my ops"')
    assert "Wrote AddCustom, Other to my ops" in capsys.readouterr().out
    with pytest.raises(UsageError, match="already has this project"):
        MsopgenMagics().msopgen('-i definition.json -out "my ops"')


def test_nothing_is_overwritten_and_mode_1_adds(tmp_path):
    file = saved(tmp_path, [operator(), operator("Other")])
    generate(file, tmp_path, operator="AddCustom", language="cpp")
    (tmp_path / "build.sh").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=r"CMakeLists\.txt exists.*-m 1"):
        generate(file, tmp_path, operator="Other", language="cpp")
    with pytest.raises(FileExistsError, match="already has this project"):
        generate(file, tmp_path, operator="AddCustom", language="cpp", mode=1)
    assert contents(tmp_path) == before
    project = generate(file, tmp_path, operator="Other", language="cpp", mode=1)
    assert "build.sh" in project.kept
    assert contents(tmp_path).items() > before.items()
    assert (tmp_path / "op_kernel/other.cpp").is_file()


@pytest.mark.parametrize(("link", "target"), [("op_host", "."), ("add_custom_kernel.py", "absent.py")])
def test_a_link_does_not_lead_out_of_the_folder(tmp_path, link, target):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (out / link).symlink_to(elsewhere / target)
    with pytest.raises(OSError, match="choose another -out"):
        generate(saved(tmp_path, operator()), out, language="cpp")
    assert (list(elsewhere.iterdir()), list(out.iterdir())) == ([], [out / link])


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    file, write = saved(tmp_path, operator()), Path.write_text

    def until_full(path, *args, **options):
        if path.name == "build.sh":
            raise OSError("No space left on device")
        return write(path, *args, **options)

    monkeypatch.setattr(Path, "write_text", until_full)
    with pytest.raises(OSError, match="No space"):
        generate(file, tmp_path / "new/out", language="cpp")
    assert list(tmp_path.iterdir()) == [file]
