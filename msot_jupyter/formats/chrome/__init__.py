"""Chrome's trace event format, in which `msprof op`, msKPP and many other tools write timelines."""
