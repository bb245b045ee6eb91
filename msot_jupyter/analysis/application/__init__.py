"""Figures about a whole application, from its table of launches."""
