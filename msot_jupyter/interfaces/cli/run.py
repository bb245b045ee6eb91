"""Run a model's script, msKPP's included, and print a summary of each Chip."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.interfaces.scripts import (
    add_script_arguments,
    print_script_error,
    run_script,
    script_surroundings,
)
from msot_jupyter.profile import Profile


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="print no summary")
    add_script_arguments(parser)


def run(args: Namespace) -> int:
    def report(profile: Profile) -> None:
        if not args.quiet:
            print(profile)
            while surroundings.folders:
                print(f"Files written to {surroundings.folders.pop()}")

    surroundings = script_surroundings(args, report)
    surroundings.name = Path(args.script).stem
    try:
        run_script(args, surroundings)
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        print_script_error(error)
        return 1
    return 0
