"""Run a model's script, msKPP's included, or an Ascend C program, and print a summary of each launch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from msot_jupyter.interfaces.scripts import (
    add_script_arguments,
    is_program,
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
    surroundings.name = None if is_program(args) else Path(args.script).stem
    try:
        run_script(args, surroundings)
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        print_script_error(error)
        return 1
    return 0
