"""Writes a project: all of it or none, and never over an existing file."""

import os
from dataclasses import dataclass
from pathlib import Path

from msot_jupyter.formats.drafts import drafted
from msot_jupyter.opgen import ascend_c
from msot_jupyter.opgen.design import design_files
from msot_jupyter.opgen.reading import read_operators
from msot_jupyter.opgen.targets import parse_targets

_FRAMEWORKS = ("tf", "tensorflow", "onnx", "pytorch", "caffe", "ms", "mindspore", "aclnn")


@dataclass(frozen=True)
class Project:
    """What `generate` did. The paths are relative to `folder`."""

    folder: Path
    operators: list[str]
    written: list[str]
    kept: list[str]  # were there already
    notes: list[str]

    def __str__(self) -> str:
        lines = [
            f"Wrote {', '.join(self.operators)} to {self.folder}:",
            *(f"  {name}" for name in self.written),
        ]
        if self.kept:
            lines.append(f"Kept as they were: {', '.join(self.kept)}")
        lines += [f"Note: {note}" for note in self.notes]
        for notebook in [name for name in self.written if name.endswith(".ipynb")][:1]:
            kernel = notebook.replace(".ipynb", "_kernel.py")
            lines.append(
                f"Next: open {notebook}, or run pytest there. Your arithmetic goes in compute() in {kernel}."
            )
            if (cpp := f"op_kernel/{notebook.removesuffix('.ipynb')}.cpp") in self.written:
                lines.append(f"In Ascend C, it goes in Compute() in {cpp}.")
        return "\n".join(lines)


def generate(
    definition: str | os.PathLike[str],
    output: str | os.PathLike[str] = ".",
    *,
    compute_unit: str | None = None,
    framework: str = "tf",
    language: str = "py",
    operator: str | None = None,
    mode: int = 0,
) -> Project:
    """Write a design project for each operator of an msOpGen definition file, or only for `operator`.

    The options are msOpGen's. `language="cpp"` adds it in Ascend C. `mode=1` adds to an existing
    project, whose files are kept; with `mode=0`, a file that is in the way is an error.
    """
    framework, language = framework.lower(), language.lower()
    for flag, value, allowed in (
        ("-f", framework, _FRAMEWORKS),
        ("-lan", language, ("py", "cpp")),
        ("-m", mode, (0, 1)),
    ):
        if value not in allowed:
            raise ValueError(f"{flag} cannot be {value!r}; write one of {', '.join(map(str, allowed))}")
    framework = framework.replace("tensorflow", "tf")
    notes: list[str] = []
    targets = parse_targets(compute_unit, notes)
    operators = read_operators(Path(definition).expanduser(), operator)
    parts = [design_files(op, targets.chip, notes, with_cpp=language == "cpp") for op in operators]
    if language == "cpp":
        parts += [ascend_c.operator_files(op, targets.families, framework, notes) for op in operators]
        parts.append(ascend_c.build_files(targets.families, framework))
    files: dict[str, str] = {}
    for part in parts:
        for name in part.keys() & files.keys():
            raise ValueError(f"{definition}: two operators would both have a file {name}; rename one")
        files |= part
    folder = Path(output).expanduser()
    kept = _existing(folder, list(files), mode)
    if "CMakePresets.json" in kept:
        notes.append(f"See that ASCEND_COMPUTE_UNIT in CMakePresets.json has {';'.join(targets.families)}.")
    new = {name: text for name, text in files.items() if name not in kept}
    _write(folder, new)
    return Project(folder, [op.name for op in operators], list(new), kept, list(dict.fromkeys(notes)))


def _existing(folder: Path, names: list[str], mode: int) -> list[str]:
    """The project's files that exist already. Raises if they, or a link, stand in its way."""
    if mode == 1 and not folder.is_dir():
        raise FileNotFoundError(f"-m 1 adds to a project, but there is no folder {folder}; leave out -m 1")
    for parent in {(folder / name).parent for name in names}:
        if os.path.lexists(parent) and not parent.is_dir():
            raise NotADirectoryError(f"{parent} is not a folder; move it, or choose another -out")
        if not parent.resolve().is_relative_to(folder.resolve()):
            raise PermissionError(f"{parent} is a link that leads out of {folder}; choose another -out")
    existing = [name for name in names if os.path.lexists(folder / name)]
    if existing == names:
        raise FileExistsError(
            f"{folder} already has this project, and nothing is overwritten; choose another -out"
        )
    if existing and mode == 0:
        raise FileExistsError(
            f"{folder / existing[0]} exists, and nothing is overwritten; "
            "choose another -out, or write -m 1 to add only the files that are missing"
        )
    return existing


def _write(folder: Path, files: dict[str, str]) -> None:
    with drafted(folder) as draft:
        for name, text in files.items():
            path = draft / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o777 if path.suffix == ".sh" else 0o666)
            path.write_text(text, encoding="utf-8", newline="\n")
