"""What every front end shares: the options of a launch, and the way from a Program to a Profile."""

from collections.abc import Collection, Sequence
from typing import Any

from msot_jupyter.errors import ModelError
from msot_jupyter.hardware.chips import DEFAULT_CHIP, find_chip
from msot_jupyter.ir.program import Argument, Program
from msot_jupyter.model import surroundings
from msot_jupyter.model.tracing.traced import as_int
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.run import Run
from msot_jupyter.simulate.settings import Settings

OPTIONS = ("chip", "timing", "sync", "cache")
MAX_BLOCK_DIM = 65535  # as on the device


def checked_block_dim(block_dim: Any) -> int:
    count = as_int(block_dim, "block_dim")
    if not isinstance(count, int) or not 1 <= count <= MAX_BLOCK_DIM:
        raise ModelError(f"block_dim must be 1 to {MAX_BLOCK_DIM}, not {count}")
    return count


def take_options(keywords: dict[str, Any], parameters: Collection[str]) -> dict[str, Any]:
    """Removes a launch's own options from its keywords. `parameters` are the kernel's."""
    options = {name: keywords.pop(name) for name in OPTIONS if name in keywords}
    for name in options.keys() & set(parameters):
        raise ModelError(f"`{name}=` is an option of the launch; rename the kernel's parameter `{name}`")
    return options


class Launch:
    """One model or launch, in the surroundings of its cell or command: `begin`, then `simulate`."""

    default_timing = "device"

    def __init__(self, name: str, **given: Any) -> None:
        """The surroundings may give another name. An option that is not None wins over theirs."""
        self.surroundings = surroundings.current()
        options: dict[str, Any] = {
            "chip": DEFAULT_CHIP,
            "timing": self.default_timing,
        } | self.surroundings.options
        options |= {option: value for option, value in given.items() if value is not None}
        try:
            chip = find_chip(options.pop("chip"))
        except ValueError as error:
            raise ModelError(str(error)) from None
        self.settings = Settings(chip, **options)
        self.model_name = self.surroundings.name or name
        self.debug_mode = False
        self._profile: Profile | None = None

    def begin(self) -> None:
        """Call it before the user's code runs, so that `msot check` knows of a model that never ends."""
        self._profile, self._end = None, self.surroundings.begin()

    def simulate(self, program: Program, arguments: Sequence[Argument] = ()) -> Profile:
        # On first use, so that loading the extension is quick.
        from msot_jupyter.simulate.deadlock import deadlock_error
        from msot_jupyter.simulate.simulation import simulate

        simulation = simulate(program, self.settings, arguments=arguments)
        profile = self._profile = Profile(Run(simulation.trace(self.model_name), simulation))
        self._end(profile.run)
        if simulation.graph.stuck:
            error = deadlock_error(simulation.graph, every_pipe=self.debug_mode)
            error.profile = profile
            raise error
        self._write_files(profile)
        self.surroundings.add(profile)
        return profile

    def _write_files(self, profile: Profile) -> None:
        """Only a Chip has any."""
