"""Runs all the passes of a loop at once, where that provably gives what plain Python would."""
