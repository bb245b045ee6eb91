"""What `msot check` has seen of a script's models.

It is kept in a folder, so that every thread and child process of the script can add to it.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from time import time_ns
from typing import Any, NamedTuple
from uuid import uuid4

from msot_jupyter.check import all_findings, tally
from msot_jupyter.check.finding import NOT_CHECKED_KIND
from msot_jupyter.errors.places import user_place
from msot_jupyter.simulate.run import Run


class Entry(NamedTuple):
    subject: str  # as in "(add) on Ascend910B1"
    outcome: str  # as in "1 error, 2 warnings"
    details: list[str]
    fails: bool
    warns: bool = False


class Ledger:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)

    def share_options(self, options: Mapping[str, Any]) -> None:
        """Leave the command's options where child processes find them."""
        options = dict(options)
        if "chip" in options:
            (self.folder / "chip.toml").write_text(options["chip"].to_toml(), "utf-8")
            options["chip"] = str(self.folder / "chip.toml")
        (self.folder / "options.json").write_text(json.dumps(options))

    def shared_options(self) -> Any:
        return json.loads((self.folder / "options.json").read_text())

    def begin(self) -> Callable[[Run], None]:
        """A model counts as unchecked until the function that this gives is called with its result."""
        problem = "not checked, since it did not run to its end"
        mark = self._write(Entry("", problem, [f"The model of {user_place()}"], fails=True), ".open")

        def end(run: Run) -> None:
            if run.simulation and run.simulation.ran is not None:  # the script may catch the deadlock's error
                self.check(run)
            mark.unlink()

        return end

    def check(self, run: Run) -> None:
        trace, found = run.trace, all_findings(run)
        subject = f" ({trace.name})" * (trace.name != "model") + f" on {trace.chip and trace.chip.name}"
        details = ["\n    ".join([str(one), *one.code]) for one in found]
        if not found and not trace.events:
            self._write(Entry(subject, "not checked, since it issued no instructions", [], fails=True))
        else:
            fails = any(one.is_error or one.kind == NOT_CHECKED_KIND for one in found)
            self._write(Entry(subject, tally(found), details, fails, bool(found)))

    def reject(self, name: str, reasons: list[str]) -> None:
        """For a sweep without a winner."""
        self._write(Entry(f" ({name})", "no configuration passed its checks", reasons, fails=True))

    def take(self, *, unfinished: bool = False) -> Iterator[Entry]:
        """Removes and gives the entries so far, or else the models that were opened and have not ended."""
        for file in sorted(self.folder.glob("*.open" if unfinished else "*.entry")):
            entry = Entry(*json.loads(file.read_text()))
            file.unlink()
            yield entry

    def _write(self, entry: Entry, suffix: str = ".entry") -> Path:
        # It is renamed once it is whole, since another process may be reading the folder.
        file = self.folder / f"{time_ns()}-{uuid4().hex}"
        file.write_text(json.dumps(entry))
        return file.rename(file.with_suffix(suffix))
