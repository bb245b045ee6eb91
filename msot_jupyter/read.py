"""Opens what `msprof op`, msKPP or `Profile.save` wrote."""

import sys
import time
from contextlib import closing
from os import PathLike
from typing import Any

from msot_jupyter.analysis.run import Run
from msot_jupyter.profile import Profile

QUIET_SECONDS = 1.0  # a read that takes less shows no bar
_REDRAW_SECONDS = 0.2
_BAR_WIDTH = 30


def read(path: str | PathLike[str], kernel: str | None = None) -> Profile:
    """A Profile of a folder, a single file or a zip, recognised by its content.

    It opens the results of `msprof op` on a device and in the simulator, msKPP's output, a saved Profile
    and any Chrome trace. If a folder holds several kernels or launches, the error lists them, and `kernel`
    picks one by its name or a part of it.
    """
    from msot_jupyter.formats.read import read_trace

    with closing(_ProgressBar()) as bar:
        return Profile(Run(read_trace(path, kernel, bar.advance)))


class _ProgressBar:
    """Shows in a notebook or a terminal, never in a log, and leaves nothing behind."""

    def __init__(self) -> None:
        self._done = 0
        self._next_draw = time.monotonic() + QUIET_SECONDS
        self._width = 0
        self._output: Any = None

    def advance(self, size: int, total: int) -> None:
        self._done += size
        if time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            bar = ("█" * (_BAR_WIDTH * self._done // max(total, 1))).ljust(_BAR_WIDTH, "░")
            self._show(f"Reading {bar} {self._done / 1e6:,.0f} of {total / 1e6:,.0f} MB")

    def close(self) -> None:
        if self._width:
            self._show("")

    def _show(self, text: str) -> None:
        self._width = max(self._width, len(text))
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            from IPython.display import display

            bundle = {"text/plain": text}
            if self._output is None:
                self._output = display(bundle, raw=True, display_id=True)
            else:
                self._output.update(bundle, raw=True)
        elif sys.stderr.isatty():
            print(text.ljust(self._width), end="\r", file=sys.stderr, flush=True)
