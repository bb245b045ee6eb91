"""The styles that only comparisons need."""

from pathlib import Path

from msot_jupyter.views.palette import BASELINE_COLOR, COMPARISON_COLOR

# Each piece that needs them brings them, since it may be shown alone.
STYLE = (
    f"<style>.msot {{ --msot-baseline: {BASELINE_COLOR}; --msot-comparison: {COMPARISON_COLOR} }}\n"
    f"{Path(__file__).with_name('comparison.css').read_text('utf-8')}</style>"
)
