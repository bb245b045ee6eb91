"""The basic API of a cube core. Importing a module declares its calls."""

from msot_jupyter.ascendc.cube import fixpipe, loads, products, unfolding  # noqa: F401
