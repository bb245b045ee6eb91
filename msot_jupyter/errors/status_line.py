"""One line that tells a waiting user what is going on."""

import sys
from typing import Any


class StatusLine:
    """Shows in a notebook or a terminal, never in a log, and leaves nothing behind."""

    def __init__(self) -> None:
        self._width = 0
        self._output: Any = None

    def close(self) -> None:
        if self._width:
            self.show("")

    def show(self, text: str) -> None:
        self._width = max(self._width, len(text))
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            from IPython.display import display

            # nbconvert and nbval take no input. Nobody watches them, and their outputs must not vary.
            if not ipython.get_ipython().parent_header.get("content", {}).get("allow_stdin", True):
                return
            bundle = {"text/plain": text}
            if self._output is None:
                self._output = display(bundle, raw=True, display_id=True)
            else:
                self._output.update(bundle, raw=True)
        elif sys.stderr.isatty():
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
