"""The charts, tables and text that views are made of. Each is a View, and knows nothing of runs."""
