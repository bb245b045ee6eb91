"""The parts of the debugger's widget."""
