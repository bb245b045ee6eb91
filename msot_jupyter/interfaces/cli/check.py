"""Run a script or an Ascend C program, and check each model. The exit status is 1 unless all pass."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from msot_jupyter.check.ledger import Entry, Ledger
from msot_jupyter.interfaces.scripts import (
    add_script_arguments,
    print_script_error,
    run_script,
    script_surroundings,
)
from msot_jupyter.model.surroundings import LEDGER_VARIABLE, reporting_to
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.deadlock import DeadlockError
from msot_jupyter.simulate.handovers import NeverWrittenError

_STOPPED = "The script stopped here, so any later model was not checked."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_script_arguments(parser)


def run(args: Namespace) -> int:
    with TemporaryDirectory() as folder:
        os.environ[LEDGER_VARIABLE] = folder
        try:
            return _check_script(args, Ledger(folder))
        finally:
            del os.environ[LEDGER_VARIABLE]


def _check_script(args: Namespace, ledger: Ledger) -> int:
    failed: list[bool] = []
    printing, own_process = Lock(), os.getpid()

    def report(entries: Iterable[Entry]) -> None:
        with printing:
            for entry in entries:
                failed.append(entry.fails or (entry.warns and args.strict))
                summary = f"{args.script}, model {len(failed)}{entry.subject}: {entry.outcome}"
                print(*entry.details, summary, sep="\n")

    def check(profile: Profile) -> None:
        ledger.check(profile.run)
        if os.getpid() == own_process:  # a forked child leaves its entries for this process to count
            report(ledger.take())

    given = script_surroundings(args, check)
    ledger.share_options(given.options)
    try:
        run_script(args, replace(reporting_to(ledger), options=given.options, add=given.add))
    except Exception as error:  # noqa: BLE001 - whatever the user's script raises
        report(ledger.take())
        _print_stop(error)
        return 1
    report(ledger.take())
    report(ledger.take(unfinished=True))
    if not failed:
        raise ValueError(f"{args.script} opens no Chip and launches no kernel, so nothing was checked")
    return int(any(failed))


def _print_stop(error: Exception) -> None:
    if isinstance(error, NeverWrittenError):  # refused before there is a Profile
        place: Any = error.places[0]
        where = f"{place.file}:{place.line}"
        print(f"{where}: error (initcheck): {error.cause}\n    {place}")
    elif not isinstance(error, DeadlockError):  # which is among the findings
        print_script_error(error)
    print(_STOPPED)
