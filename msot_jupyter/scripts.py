"""Runs a model's file as `python model.py` would, with `import mskpp` giving ours."""

import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from msot_jupyter import stand_ins
from msot_jupyter.surroundings import Surroundings, surrounded
from msot_jupyter.tracebacks import users_part


def run_script(path: str, arguments: Sequence[str], surroundings: Surroundings) -> None:
    argv, search_path = sys.argv, sys.path
    sys.argv, sys.path = [path, *arguments], [str(Path(path).resolve().parent), *sys.path]
    stand_ins.install()
    try:
        with surrounded(surroundings):
            runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    finally:
        sys.argv, sys.path = argv, search_path
        stand_ins.uninstall()


def print_script_error(error: BaseException) -> None:
    traceback.print_exception(type(error), error, users_part(error.__traceback__))
