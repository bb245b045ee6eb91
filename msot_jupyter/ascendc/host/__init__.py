"""The host side: ACL's runtime calls, the chip's figures, and msOpGen projects."""

from msot_jupyter.ascendc.host import acl_calls, chip_figures, template_keys  # noqa: F401  They answer C++.
