"""msTX: named ranges and marks. They show on the USEMASK lane and in `profile.ranges`.

Outside a model they do nothing, as the real ones do without a tool. `stream` is accepted and ignored.
"""

from msot_jupyter.model.markers import *  # noqa: F403
from msot_jupyter.model.markers import __all__ as __all__
