"""Widgets and their still pictures. The figures come from `analysis`."""
