"""A progress bar for long jobs."""

import sys
import time
from typing import Any

QUIET_SECONDS = 1.0  # a job that takes less shows no bar
_REDRAW_SECONDS = 0.2
_BAR_WIDTH = 30


class ProgressBar:
    """Shows in a notebook or a terminal, never in a log, and leaves nothing behind."""

    def __init__(self, doing: str, unit: str, unit_size: float = 1) -> None:
        self._doing, self._unit, self._unit_size = doing, unit, unit_size
        self._done = 0
        self._next_draw = time.monotonic() + QUIET_SECONDS
        self._width = 0
        self._output: Any = None

    def advance(self, size: int, total: int) -> None:
        self._done += size
        if time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            bar = ("█" * (_BAR_WIDTH * self._done // max(total, 1))).ljust(_BAR_WIDTH, "░")
            count = f"{self._done / self._unit_size:,.0f} of {total / self._unit_size:,.0f}"
            self._show(f"{self._doing} {bar} {count} {self._unit}")

    def close(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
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


def reading_bar() -> ProgressBar:
    return ProgressBar("Reading", "MB", 1e6)
