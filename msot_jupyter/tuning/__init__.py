"""Runs a model for many configurations, and finds the fastest that passes every check."""

from msot_jupyter.tuning.decorator import autotune
from msot_jupyter.tuning.search import sweep
from msot_jupyter.tuning.sweep_result import Sweep

__all__ = ["Sweep", "autotune", "sweep"]
