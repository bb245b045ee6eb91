"""Views of a whole application: what could be recovered, and what changed."""
