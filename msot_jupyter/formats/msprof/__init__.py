"""The files of `msprof op`, on a device and in its simulator."""
