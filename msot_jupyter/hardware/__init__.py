"""Chips, memories, paths, units, dtypes and cost parameters, as data."""
