"""Run a model's script and check each Chip and kernel launch. The exit status is 1 if any has an error."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from msot_jupyter.check import all_findings, tally
from msot_jupyter.errors.places import file_label
from msot_jupyter.interfaces.scripts import (
    add_script_arguments,
    print_script_error,
    run_script,
    script_surroundings,
)
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.deadlock import DeadlockError
from msot_jupyter.simulate.handovers import NeverWrittenError

_STOPPED = "The script stopped here, so any later model was not checked."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_script_arguments(parser)


def run(args: Namespace) -> int:
    failed: list[bool] = []

    def check(profile: Profile) -> None:
        found = all_findings(profile.run)
        for one in found:
            print(one, *one.code, sep="\n    ")
        failed.append(any(one.is_error or args.strict for one in found))
        name = "" if profile.name == "model" else f" ({profile.name})"
        print(f"{args.script}, model {len(failed)}{name} on {profile.chip}: {tally(found)}")

    surroundings = script_surroundings(args, check)
    try:
        # msKPP's files are still written, since a script may read them from `chip.output_dir`.
        with TemporaryDirectory() as scratch:
            surroundings.output_parent = Path(scratch)
            run_script(args, surroundings)
    except DeadlockError as error:
        check(error.profile)
        print(_STOPPED)
    except NeverWrittenError as error:  # refused before there is a Profile
        place = error.places[0]
        where = f"{file_label(place.code.co_filename)}:{place.line}"
        print(f"{where}: error (initcheck): {error.cause}\n    {place}\n{_STOPPED}")
        return 1
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        print_script_error(error)
        return 1
    if not failed:
        raise ValueError(f"{args.script} opens no Chip and launches no kernel, so nothing was checked")
    return int(any(failed))
