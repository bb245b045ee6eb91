"""The debugger and the parts of its widget."""
