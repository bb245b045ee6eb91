"""From a launch's options to its Settings, and from its Program to its Profile."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from msot_jupyter.errors import ModelError
from msot_jupyter.hardware.chips import DEFAULT_CHIP, find_chip
from msot_jupyter.ir.program import Argument, Program
from msot_jupyter.model import surroundings
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.deadlock import deadlock_error
from msot_jupyter.simulate.run import Run
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.simulation import simulate

OPTIONS = ("chip", "timing", "sync", "cache")


def settings_of(options: Mapping[str, Any], defaults: Mapping[str, Any] = {}) -> Settings:
    """Those of the cell or the command, unless `options` says otherwise."""
    chosen = {"chip": DEFAULT_CHIP, "sync": "compiled", **defaults, **surroundings.current().options}
    chosen |= {name: value for name, value in options.items() if value is not None}
    try:
        chosen["chip"] = find_chip(chosen["chip"])
    except ValueError as error:
        raise ModelError(str(error)) from None
    return Settings(**chosen)


def profile_of(
    name: str, program: Program, settings: Settings, arguments: Sequence[Argument] = ()
) -> Profile:
    around = surroundings.current()
    end = around.begin()
    simulation = simulate(program, settings, arguments=arguments)
    profile = Profile(Run(simulation.trace(around.name or name), simulation))
    end(profile.run)
    if simulation.graph.stuck:
        error = deadlock_error(simulation.graph, every_pipe=False)
        error.profile = profile
        raise error
    around.add(profile)
    return profile


def warn_of_faults(program: Program) -> None:
    """For a launch whose Profile may never be looked at."""
    if errors := [fault for fault in program.faults if fault.severity == "error"]:
        where = program.code.location(errors[0].site)
        print(
            f"{where.file}:{where.line}: error: {errors[0].problem}; check() lists all findings",
            file=sys.stderr,
        )
