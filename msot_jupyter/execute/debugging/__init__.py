"""Where a debugger stops in a simulated run, and what there is to see there."""
