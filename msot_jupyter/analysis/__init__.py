"""From a Trace to tables and verdicts. Nothing here draws."""
