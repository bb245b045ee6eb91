"""The timeline in a page that has no kernel: the same script, with every part written into the page."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from msot_jupyter.views.assets import asset
from msot_jupyter.views.palette import THEME_CSS
from msot_jupyter.views.timeline.parts import Part


def timeline_css() -> str:
    return THEME_CSS + asset("timeline/timeline.css")


def offline_html(traits: dict[str, Any], parts: Iterable[tuple[str, Part]], still: str) -> str:
    """`still` stays where scripts are blocked, as in a mail's preview."""
    packed = {
        name: {"type": part["type"], "data": b64encode(zlib.compress(part["data"], 1)).decode()}
        for name, part in parts
    }
    data = json.dumps({"traits": traits, "packed": packed}).replace("<", "\\u003c")
    module = "data:text/javascript;base64," + b64encode(asset("built/timeline.js").encode()).decode()
    script = f'const host = document.currentScript.parentElement; import("{module}")'
    return (
        f'<div><style>{timeline_css()}</style>{still}<script type="application/json">{data}</script>'
        f"<script>{{ {script}.then((timeline) => timeline.mountOffline(host)) }}</script></div>"
    )
