"""For commands: runs a model's file as `python model.py` would, with `import mskpp` giving ours."""

import runpy
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from msot_jupyter.errors.tracebacks import users_part
from msot_jupyter.interfaces import stand_ins
from msot_jupyter.interfaces.options import add_model_options, model_options, overruled
from msot_jupyter.model import language
from msot_jupyter.model.surroundings import Surroundings, surrounded
from msot_jupyter.profile import Profile


def add_script_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("script", help="a Python file that opens a Chip or launches a kernel")
    parser.set_defaults(arguments=[])
    parser.epilog = "Other arguments, and all that follow --, are passed on to the script."
    parser.allow_abbrev = False  # a script's own --c is not --chip


def script_surroundings(args: Namespace, use: Callable[[Profile], None]) -> Surroundings:
    """Checks the arguments. `use` gets the Profile of each Chip."""
    options = model_options(args)
    if not Path(args.script).is_file():
        raise FileNotFoundError(f"there is no file {args.script}")
    if Path(args.script).suffix == ".ipynb":
        raise ValueError(
            f"{args.script} is a notebook; give a Python script, or run it with `jupyter execute`"
        )

    def add(profile: Profile) -> None:
        if warning := overruled(options, profile):
            print(warning, file=sys.stderr)
        use(profile)

    return Surroundings(options=options, add=add)


def run_script(args: Namespace, surroundings: Surroundings) -> None:
    argv, search_path = sys.argv, sys.path
    sys.argv, sys.path = [args.script, *args.arguments], [str(Path(args.script).resolve().parent), *sys.path]
    stand_ins.install()
    try:
        with surrounded(surroundings):
            runpy.run_path(args.script, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    finally:
        sys.argv, sys.path = argv, search_path
        stand_ins.uninstall()


def print_script_error(error: BaseException) -> None:
    traceback.print_exception(type(error), error, users_part(error.__traceback__))
    if isinstance(error, NameError) and hasattr(language, error.name or ""):
        print("A script starts with `from msot_jupyter import *`.", file=sys.stderr)
