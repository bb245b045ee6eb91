"""From a Program to a Trace: dependencies, costs, schedule and values."""
