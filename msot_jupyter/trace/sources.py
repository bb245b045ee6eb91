"""The lines of code that instructions came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class SourceFile(NamedTuple):
    name: str  # a path, or a label such as "Cell 3"
    lines: Sequence[str] | None  # None when only the name is known


class Site(NamedTuple):
    """One frame of a call stack."""

    file: int  # index into Sources.files
    line: int  # from 1
    caller: int = -1  # index into Sources.sites
    function: str = ""


@dataclass(frozen=True)
class Sources:
    files: Sequence[SourceFile] = ()
    sites: Sequence[Site] = ()

    def stack(self, site: int) -> Iterator[Site]:
        """The frames of a site, innermost first."""
        while site >= 0:
            yield self.sites[site]
            site = self.sites[site].caller

    def text(self, site: int) -> str:
        """The code on a site's line, or "" if it is not known."""
        file, line = self.sites[site][:2]
        lines = self.files[file].lines
        return lines[line - 1].strip() if lines and 0 < line <= len(lines) else ""
