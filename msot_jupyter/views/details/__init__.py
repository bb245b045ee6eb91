"""The tabs of a run beside its timeline, as in Insight's Details page."""
