"""The timeline in a page that has no kernel: the same script, with every part written into the page."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from msot_jupyter.views.bundle import JS_FOLDER, bundle
from msot_jupyter.views.palette import THEME_CSS
from msot_jupyter.views.timeline.parts import Part


def timeline_css() -> str:
    return THEME_CSS + (JS_FOLDER / "timeline/timeline.css").read_text("utf-8")


def offline_html(traits: dict[str, Any], parts: Iterable[tuple[str, Part]]) -> str:
    packed = {
        name: {"type": part["type"], "data": b64encode(zlib.compress(part["data"], 1)).decode()}
        for name, part in parts
    }
    data = json.dumps({"traits": traits, "packed": packed}).replace("<", "\\u003c")
    script = bundle("timeline/js/offline.js") + "mountOffline(document.currentScript.parentElement);"
    return (
        f'<div><style>{timeline_css()}</style><script type="application/json">{data}</script>'
        f'<script>(() => {{"use strict";\n{script}}})();</script></div>'
    )
