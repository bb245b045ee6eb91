"""The magics, the command line, their options, and the modules that stand in for Huawei's."""
