"""A progress bar for long jobs."""

import time

from msot_jupyter.errors.status_line import StatusLine

QUIET_SECONDS = 1.0  # a job that takes less shows no bar
_REDRAW_SECONDS = 0.2
_BAR_WIDTH = 30


class ProgressBar(StatusLine):
    def __init__(self, doing: str, unit: str, unit_size: float = 1) -> None:
        super().__init__()
        self._doing, self._unit, self._unit_size = doing, unit, unit_size
        self._done = 0
        self._next_draw = time.monotonic() + QUIET_SECONDS

    def advance(self, size: int, total: int) -> None:
        self._done += size
        if time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            bar = ("█" * (_BAR_WIDTH * self._done // max(total, 1))).ljust(_BAR_WIDTH, "░")
            count = f"{self._done / self._unit_size:,.0f} of {total / self._unit_size:,.0f}"
            self.show(f"{self._doing} {bar} {count} {self._unit}")


def reading_bar() -> ProgressBar:
    return ProgressBar("Reading", "MB", 1e6)
