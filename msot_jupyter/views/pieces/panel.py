"""The widget that shows HTML."""

import traitlets
from anywidget import AnyWidget

from msot_jupyter.views.bundle import bundle
from msot_jupyter.views.palette import THEME_CSS
from msot_jupyter.views.pieces.html import pieces_css


class Panel(AnyWidget):
    """Its tables sort by a click on a heading. A click on an element with `data-pick` sets `picked`."""

    _esm = bundle("pieces/panel.js")
    _css = THEME_CSS + pieces_css()

    html = traitlets.Unicode().tag(sync=True)
    picked = traitlets.Unicode().tag(sync=True)
    # Set by the browser once it has laid the panel out, if `report_shown` asks for it.
    report_shown = traitlets.Bool(False).tag(sync=True)
    shown = traitlets.Bool(False).tag(sync=True)
