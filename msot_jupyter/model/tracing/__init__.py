"""Runs a loop's body once, with an index that holds every pass."""
