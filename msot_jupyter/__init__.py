"""MindStudio Operator Tools in a notebook, with no device and no CANN."""
