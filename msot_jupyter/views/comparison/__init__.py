"""Two runs side by side."""

from msot_jupyter.views.comparison.comparison import Comparison

__all__ = ["Comparison"]
