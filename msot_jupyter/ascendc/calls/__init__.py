"""The kernel API. Importing a module declares its calls."""

from msot_jupyter.ascendc.calls import (  # noqa: F401
    conversions,
    copies,
    debugging,
    elementwise,
    gathering,
    meetings,
    polling,
    reductions,
    selection,
    sorting,
    transposing,
)
