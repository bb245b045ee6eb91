"""Run a model's script and check each Chip and kernel launch. The exit status is 1 if any has an error."""

import re
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from msot_jupyter.analysis.findings import all_findings, tally
from msot_jupyter.model.errors import ModelError
from msot_jupyter.model_options import add_model_options, model_options, overruled
from msot_jupyter.output_folder import OutputFolder
from msot_jupyter.profile import Profile
from msot_jupyter.scripts import print_script_error, run_script
from msot_jupyter.simulate.deadlock import DeadlockError
from msot_jupyter.surroundings import Surroundings

# A model that reads a tensor which nothing writes is refused before it has a Profile.
_NEVER_WRITTEN = re.compile(r"(.*, but nothing writes it;.*)\n  ((.*?), line (\d+).*)")
_STOPPED = "The script stopped here, so any later model was not checked."


def add_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("script", help="a Python file that opens a Chip or launches a kernel")
    parser.add_argument("arguments", nargs=REMAINDER, help="passed on to the script")


def run(args: Namespace) -> int:
    options = model_options(args)
    if not Path(args.script).is_file():
        raise FileNotFoundError(f"there is no file {args.script}")
    failed: list[bool] = []

    def check(profile: Profile) -> None:
        if warning := overruled(options, profile):
            print(warning, file=sys.stderr)
        found = all_findings(profile.run)
        for one in found:
            print(one, *one.code, sep="\n    ")
        failed.append(any(one.is_error or args.strict for one in found))
        name = "" if profile.name == "model" else f" ({profile.name})"
        print(f"{args.script}, model {len(failed)}{name} on {profile.chip}: {tally(found)}")

    try:
        with _scratch_output():
            run_script(args.script, args.arguments, Surroundings(options=options, add=check))
    except DeadlockError as error:
        check(error.profile)
        print(_STOPPED)
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        if isinstance(error, ModelError) and (read := _NEVER_WRITTEN.fullmatch(str(error))):
            print(f"{read[3]}:{read[4]}: error (initcheck): {read[1]}\n    {read[2]}\n{_STOPPED}")
        else:
            print_script_error(error)
        return 1
    if not failed:
        raise ValueError(f"{args.script} opens no Chip and launches no kernel, so nothing was checked")
    return int(any(failed))


@contextmanager
def _scratch_output() -> Iterator[None]:
    """msKPP's files go to a folder that is removed, since a script may read them from `chip.output_dir`."""
    with TemporaryDirectory() as scratch:

        def folder() -> OutputFolder:
            with chdir(scratch):
                return OutputFolder()

        with patch("msot_jupyter.chip.OutputFolder", folder):
            yield
