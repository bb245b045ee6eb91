"""The styles that only comparisons need. Each piece brings them, since it may be shown alone."""

from msot_jupyter.views.assets import asset
from msot_jupyter.views.palette import BASELINE_COLOR, COMPARISON_COLOR

_COLORS = f".msot {{ --msot-baseline: {BASELINE_COLOR}; --msot-comparison: {COMPARISON_COLOR} }}"
STYLE = f"<style>{_COLORS}\n{asset('comparison/comparison.css')}</style>"
