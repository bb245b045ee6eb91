"""The widget that shows HTML."""

import traitlets
from anywidget import AnyWidget

from msot_jupyter.views.assets import asset
from msot_jupyter.views.palette import THEME_CSS


class Panel(AnyWidget):
    """Its tables sort by a click on a heading. A click on an element with `data-pick` sets `picked`."""

    _esm = asset("built/panel.js")
    _css = THEME_CSS + asset("pieces/pieces.css")

    html = traitlets.Unicode().tag(sync=True)
    picked = traitlets.Unicode().tag(sync=True)
    keeps_pick = traitlets.Bool(False).tag(sync=True)  # otherwise a second click clears it
    # Set by the browser once it has laid the panel out, if `report_shown` asks for it.
    report_shown = traitlets.Bool(False).tag(sync=True)
    shown = traitlets.Bool(False).tag(sync=True)
