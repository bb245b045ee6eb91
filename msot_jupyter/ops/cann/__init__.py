"""Predicts a launch of one of CANN's operators from what a profiler records of it."""
