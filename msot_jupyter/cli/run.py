"""Run a model's script, msKPP's included, and print a summary of each Chip."""

import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.model_options import add_model_options, model_options, overruled
from msot_jupyter.profile import Profile
from msot_jupyter.scripts import print_script_error, run_script
from msot_jupyter.surroundings import Surroundings


def add_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--quiet", action="store_true", help="print no summary")
    parser.add_argument("script", help="a Python file that opens a Chip")
    parser.add_argument("arguments", nargs=REMAINDER, help="passed on to the script")


def run(args: Namespace) -> int:
    options = model_options(args)
    if not Path(args.script).is_file():
        raise FileNotFoundError(f"there is no file {args.script}")

    def report(profile: Profile) -> None:
        if warning := overruled(options, profile):
            print(warning, file=sys.stderr)
        if not args.quiet:
            print(profile)
            while surroundings.folders:
                print(f"Files written to {surroundings.folders.pop()}")

    surroundings = Surroundings(Path(args.script).stem, options, add=report)
    try:
        run_script(args.script, args.arguments, surroundings)
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        print_script_error(error)
        return 1
    return 0
