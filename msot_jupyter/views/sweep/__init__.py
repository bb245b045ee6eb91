"""A sweep: its ranking and its chart."""
