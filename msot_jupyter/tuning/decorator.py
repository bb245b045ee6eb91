"""msKL's @autotune."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Any

from msot_jupyter.analysis.trials import Config
from msot_jupyter.model.kernel import Kernel
from msot_jupyter.model.launching import OPTIONS
from msot_jupyter.profile import Profile
from msot_jupyter.tuning.configs import check_parameters, listed, literal, name_of
from msot_jupyter.tuning.search import search
from msot_jupyter.tuning.subjects import checked, is_ascendc, subject_of, title_of
from msot_jupyter.tuning.sweep_result import Sweep
from msot_jupyter.tuning.trial import Function

if TYPE_CHECKING:
    import pandas as pd


def autotune(
    configs: Iterable[Mapping[str, Any]], warmup: int = 300, repeat: int = 1, device_ids: object = None
) -> Callable[[Callable[..., Any]], "Tuned"]:
    """Make each call of a function, or each launch of a kernel, try every configuration.

        @autotune([{"tile": 4096}, {"tile": 8192}])
        @kernel
        def add(x, y, z, tile): ...

        add[48](x, y, z).best

    A configuration is passed as keyword arguments. As in msKL its values may be text, so "8192" is 8192.
    A name that the function does not take is a `// tunable` line, a constant or a macro of the Ascend C that
    it launches. A kernel's configuration may also hold `block_dim`.
    The call prints msKL's lines and gives what `sweep` does.
    `warmup`, `repeat` and `device_ids` are msKL's, and change nothing in a simulation.
    """
    return partial(Tuned, configs=listed(configs))


def autotune_v2(
    configs: Iterable[Mapping[str, Any]], warmup_times: int = 5
) -> Callable[[Callable[..., Any]], "Tuned"]:
    """msKL's name for `autotune` on a function that runs a whole program."""
    return partial(Tuned, configs=listed(configs), unit=" us")


class Tuned:
    """What `@autotune` gives. `best` and `table` are those of the latest call."""

    def __init__(self, function: Any, configs: list[Config], unit: str | None = "μs") -> None:
        """With no `unit`, it prints none of msKL's lines."""
        update_wrapper(self, function, updated=())
        self._function, self._as_given, self._unit = function, configs, unit
        self._configs = [{name: literal(value) for name, value in config.items()} for config in configs]
        self._latest: Sweep | None = None

    @property
    def best(self) -> Config | None:
        return self._result().best

    @property
    def table(self) -> "pd.DataFrame":
        return self._result().table

    def _result(self) -> Sweep:
        if self._latest is None:
            raise AttributeError(f"{name_of(self._function)} has not been tuned yet; call it first")
        return self._latest

    def __getitem__(self, block_dim: int) -> Callable[..., Sweep]:
        if not isinstance(self._function, Kernel) and not is_ascendc(self._function, "Kernel"):
            raise TypeError(f"{name_of(self._function)} is not a @kernel, so it takes no [block_dim]")
        self._function[block_dim]  # refuses a wrong one
        return partial(self._tune, block_dim)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Sweep:
        return self._tune(None, *args, **kwargs)

    def _tune(self, block_dim: int | None, /, *args: Any, **kwargs: Any) -> Sweep:
        function, configs = self._function, self._configs
        names = {name for config in configs for name in config}
        for name in sorted(kwargs.keys() & names):
            raise TypeError(f"`{name}` is set by the configurations, so the call cannot give it too")
        is_kernel = isinstance(function, Kernel) or is_ascendc(function, "Kernel")
        if is_kernel and block_dim is None and any("block_dim" not in config for config in configs):
            function()  # says how a kernel is launched
        launch = partial(_launch, function, *args, block_dim=block_dim, **kwargs)
        if isinstance(function, Kernel):
            own = [{name: None for name in at if name not in ("block_dim", *OPTIONS)} for at in configs]
            check_parameters(function.function, own, *args)
            subject = Function(launch, reads_values=False)
        elif is_kernel:
            in_source = names - {"block_dim", *OPTIONS, *function.parameters}
            subject = checked(Function(launch, in_source=in_source), name_of(function), configs)
        else:
            subject = subject_of(function, configs, args, kwargs)
        self._latest = search(title_of(function), subject, configs)
        if self._unit:
            self._print(self._latest)
        return self._latest

    def _print(self, result: Sweep) -> None:
        trials = result.trials
        for number, (config, outcome) in enumerate(zip(self._as_given, trials.outcomes, strict=True)):
            if outcome.duration_us is not None:
                print(f"No.{number}: {outcome.duration_us:.3f}{self._unit}, {config}")
            elif trials.status(number) == "failed":
                print(f"No.{number}: failed, {config}: {outcome.reason}")
        for warning in trials.warnings():
            print(warning)
        print("No config passed its checks" if trials.best is None else f"Best config: No.{trials.best}")


def _launch(kernel: Any, /, *args: Any, block_dim: Any, **params: Any) -> Profile:
    profile: Profile = kernel[block_dim](*args, **params)
    return profile
