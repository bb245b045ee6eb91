"""The profile of a whole application, from plain `msprof` or torch_npu: a table with a row a launch."""
