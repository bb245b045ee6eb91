"""Executes a Program on numpy arrays, in the order in which it was simulated."""
