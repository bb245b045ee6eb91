"""What one trial of a sweep asks of the Ascend C that it launches, and what that tells it in return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Launched(NamedTuple):
    """An array of a launch."""

    before: Any
    after: Any


@dataclass
class Variant:
    values: Mapping[str, Any]  # for macros, constants and tunable lines
    used: set[str] = field(default_factory=set)  # those that some source has
    builds: dict[Any, Any] = field(default_factory=dict)  # each Binary that was met, and its variant
    arrays: dict[str, Launched] = field(default_factory=dict)  # of the latest launch, by parameter
