"""Collects the `path:line` places that a profile's files mention into one Sources."""

from collections.abc import Sequence

from msot_jupyter.formats.numbering import Numbering
from msot_jupyter.trace import Site, SourceFile, Sources


def split_place(place: str) -> tuple[str, int]:
    """The path and the line of `path:line`. Without a line, it is 0."""
    path, _, line = place.strip().rpartition(":")
    return (path, int(line)) if path and line.isdecimal() and len(line) < 10 else (place.strip(), 0)


class SourceIndex:
    """Text comes only from the profile: a path in it is never opened, since it may name any file."""

    def __init__(self) -> None:
        self.files = Numbering[str]()
        self.texts: dict[str, Sequence[str]] = {}
        self._sites = Numbering[Site]()
        self._stacks: dict[str, int] = {}

    def site(self, stack: str) -> int:
        """The site of a call stack of one place a line, innermost first. -1 if it is empty."""
        if stack not in self._stacks:
            site = -1
            for path, line in map(split_place, filter(str.strip, reversed(stack.splitlines()))):
                site = self._sites[Site(self.files[path], line, site)]
            self._stacks[stack] = site
        return self._stacks[stack]

    def sources(self) -> Sources:
        return Sources([SourceFile(name, self.texts.get(name)) for name in self.files], list(self._sites))
