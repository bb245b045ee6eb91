"""The configurations of a sweep, from what the user gives."""

import ast
import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from msot_jupyter.analysis.trials import Config

MAX_CONFIGS = 100_000


def combinations(choices: Mapping[str, Any]) -> list[Config]:
    """The last name varies fastest."""
    values = {name: _values(name, given) for name, given in choices.items()}
    _check_count(prod(map(len, values.values())))
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _values(name: str, given: Any) -> list[Any]:
    """What is not a collection of choices is the only choice."""
    if isinstance(given, np.ndarray):
        given = given[: MAX_CONFIGS + 1].tolist() if given.ndim == 1 else [given]
    elif isinstance(given, set | frozenset):  # whose order changes from one process to the next
        given = sorted(given, key=lambda value: (0, value) if isinstance(value, int) else (1, repr(value)))
    elif isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        given = [given]
    values = list(islice(given, MAX_CONFIGS + 1))
    if not values:
        raise ValueError(f"`{name}` has no values to try")
    return values


def listed(configs: Iterable[Mapping[str, Any]]) -> list[Config]:
    example = 'configs is a list of dicts, such as [{"tile": 4096}, {"tile": 8192}]'
    if not isinstance(configs, Iterable) or isinstance(configs, str | Mapping):
        raise TypeError(f"{example}, not a {type(configs).__name__}")
    found = list(islice(configs, MAX_CONFIGS + 1))
    _check_count(len(found))
    if not found:
        raise ValueError(f"{example}; this one is empty")
    for at, config in enumerate(found):
        if not isinstance(config, Mapping) or not all(isinstance(name, str) for name in config):
            raise TypeError(f"{example}; No.{at} is {config!r}")
    return [dict(config) for config in found]


def _check_count(count: int) -> None:
    if count > MAX_CONFIGS:
        raise ValueError(
            f"that is more than the limit of {MAX_CONFIGS:,} configurations; try fewer values, then refine"
        )


def literal(value: Any) -> Any:
    """Text that spells a Python literal, as that literal. Other text stays text, and is never run."""
    if not isinstance(value, str):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's, about text that is nearly a literal
            return ast.literal_eval(value.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return value


def check_parameters(function: Callable[..., Any], configs: Sequence[Config], *args: Any) -> None:
    """A wrong name is one error now, not a failure of every configuration."""
    signature = inspect.signature(function, follow_wrapped=False)
    for names in dict.fromkeys(map(tuple, configs)):
        try:
            signature.bind_partial(*args, **dict.fromkeys(names))
        except TypeError as error:
            raise TypeError(
                f"{name_of(function)} {error}; a configuration is passed to it as keyword arguments"
            ) from None


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() and name[0] != "_" else "model"
