"""Copy the course's notebooks into a folder. A file that is already there is kept."""

import os
import shlex
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.formats.drafts import drafted

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel holds the course inside the package. In an editable install it lies beside the package.
_COURSE = _PACKAGE / "course" if (_PACKAGE / "course").is_dir() else _PACKAGE.parent / "notebooks"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it is missing")


def run(args: Namespace) -> int:
    lessons = sorted(_COURSE.glob("[0-9][0-9]_*.ipynb"))
    if not lessons:
        raise FileNotFoundError("this installation has no course; install msot_jupyter again")
    folder: Path = args.folder.expanduser()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; name a folder")
    new = [lesson for lesson in lessons if not os.path.lexists(folder / lesson.name)]
    with drafted(folder) as draft:
        for lesson in new:
            shutil.copyfile(lesson, draft / lesson.name)
    for lesson in lessons:
        print(f"Copied {lesson.name}" if lesson in new else f"Kept your {lesson.name}")
    print(f"Start with: jupyter lab {shlex.quote(str(folder / lessons[0].name))}")
    return 0
