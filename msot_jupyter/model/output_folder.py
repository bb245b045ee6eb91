"""msKPP's output folder: MSKPP<UTC time> under the working directory."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path


class OutputFolder:
    """Made on first use, so that a model that writes nothing leaves nothing behind."""

    def __init__(self, parent: Path | None) -> None:
        self._parent, self._time = parent or Path.cwd(), datetime.now(UTC)

    @property
    def proposed(self) -> Path:
        return self._parent / f"MSKPP{self._time:%Y%m%d%H%M%S}"

    @cached_property
    def path(self) -> Path:
        while True:
            try:
                self.proposed.mkdir()
            except FileExistsError:
                # The next second's name, since users' scripts look for fourteen digits.
                self._time += timedelta(seconds=1)
            else:
                return self.proposed
