"""What every analysis starts from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from msot_jupyter.trace import Ints, Trace

if TYPE_CHECKING:  # reading a file, or loading the extension, needs no simulator
    from msot_jupyter.simulate.simulation import Simulation

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Part:
    """Where one core or one range lies in the run that it was cut from."""

    whole: "Run"
    label: str  # "AIV3", "range copy-in"
    rows: Ints | None  # the row in the whole run of each event
    offset: float  # the tick of the whole run at which the part's clock reads 0


@dataclass(frozen=True, eq=False)
class Run:
    trace: Trace
    simulation: "Simulation | None" = None  # None for a file, and for a part: its rows are not the Program's
    part: Part | None = None
    _results: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def whole(self) -> "Run":
        return self.part.whole if self.part else self


def once_per_run(analyse: Callable[[Run], T]) -> Callable[[Run], T]:
    """Keep a result for as long as its Run lives. Callers share it, so they must not change it."""
    key = f"{analyse.__module__}.{analyse.__qualname__}"

    @wraps(analyse)
    def remembered(run: Run) -> T:
        if key not in run._results:
            run._results[key] = analyse(run)
        return cast(T, run._results[key])

    return remembered
