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
    A kernel's may also hold `block_dim`. The call prints msKL's lines and gives what `sweep` does.
    `warmup`, `repeat` and `device_ids` are msKL's, and change nothing in a simulation.
    """
    return partial(Tuned, configs=listed(configs))


class Tuned:
    """What `@autotune` gives. `best` and `table` are those of the latest call."""

    def __init__(self, function: Callable[..., Any], configs: list[Config]) -> None:
        update_wrapper(self, function, updated=())
        self._function, self._as_given = function, configs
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
        if not isinstance(self._function, Kernel):
            raise TypeError(f"{name_of(self._function)} is not a @kernel, so it takes no [block_dim]")
        self._function[block_dim]  # refuses a wrong one
        return partial(self._tune, block_dim)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Sweep:
        return self._tune(None, *args, **kwargs)

    def _tune(self, block_dim: int | None, /, *args: Any, **kwargs: Any) -> Sweep:
        function, configs = self._function, self._configs
        for name in sorted(kwargs.keys() & {name for config in configs for name in config}):
            raise TypeError(f"`{name}` is set by the configurations, so the call cannot give it too")
        if isinstance(function, Kernel):
            if block_dim is None and any("block_dim" not in config for config in configs):
                function()  # says how a kernel is launched
            own = [{name: None for name in at if name not in ("block_dim", *OPTIONS)} for at in configs]
            check_parameters(function.function, own, *args)
            launch = partial(_launch, function, *args, block_dim=block_dim, **kwargs)
            subject = Function(launch, reads_values=False)
        else:
            check_parameters(function, configs, *args)
            subject = Function(partial(function, *args, **kwargs))
        self._latest = search(name_of(function), subject, configs)
        self._print(self._latest)
        return self._latest

    def _print(self, result: Sweep) -> None:
        trials = result.trials
        for number, (config, outcome) in enumerate(zip(self._as_given, trials.outcomes, strict=True)):
            if outcome.duration_us is not None:
                print(f"No.{number}: {outcome.duration_us:.3f}μs, {config}")
            elif trials.status(number) == "failed":
                print(f"No.{number}: failed, {config}: {outcome.reason}")
        for warning in trials.warnings():
            print(warning)
        print("No config passed its checks" if trials.best is None else f"Best config: No.{trials.best}")


def _launch(kernel: Kernel, /, *args: Any, block_dim: Any, **params: Any) -> Profile:
    return kernel[block_dim](*args, **params)
