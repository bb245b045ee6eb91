"""Runs a model for many configurations, and finds the fastest that passes every check."""

from msot_jupyter.tuning.decorator import autotune
from msot_jupyter.tuning.result import Sweep
from msot_jupyter.tuning.search import sweep

__all__ = ["Sweep", "autotune", "sweep"]
