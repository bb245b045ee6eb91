"""Finds the results under a folder, and picks one by name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msot_jupyter.formats.chrome.timeline import core_order
from msot_jupyter.formats.recognise import CORE_NAME, Role, Slot, slot_by_content, slot_by_name

MAX_ENTRIES = 200_000
MAX_DEPTH = 12
SUFFIXES = (".csv", ".json", ".bin")

_NAMES_LISTED = 40
_WHOLE_RESULTS = (Role.CONTAINER, Role.TRACE)


def is_skipped(name: str) -> bool:
    """Raw logs, which are very large, and what archivers and editors leave behind."""
    return name in ("dump", "__MACOSX") or name.startswith(".")


@dataclass(frozen=True)
class Launch:
    place: Path  # its folder, or its only file
    files: dict[Slot, Path]
    clashes: Sequence[Sequence[Path]] = ()  # files that claim one slot

    def of(self, role: Role) -> dict[str, Path]:
        return {which: path for (each, which), path in self.files.items() if each == role}

    @property
    def name(self) -> str:
        """For files that do not name their kernel: the nearest name that the user or the kernel gave."""
        place = self.place.absolute()
        if place.is_file() and not slot_by_name(place):
            return place.stem
        folders = (place if place.is_dir() else place.parent).parts[::-1]
        return next(name for name in folders if not (name.isdecimal() or _is_inner(name)))


class SeveralLaunchesError(ValueError):
    """The folder holds more than one result. `names` are what `kernel` may be."""

    def __init__(self, message: str, names: Sequence[str]) -> None:
        super().__init__(message)
        self.names = names


def _is_inner(folder: str) -> bool:
    return folder.lower() == "simulator" or bool(CORE_NAME.fullmatch(folder))


def launch_of_file(path: Path) -> Launch:
    slot = slot_by_content(path) or slot_by_name(path)
    slot = slot or {".json": (Role.TRACE, ""), ".bin": (Role.CONTAINER, "")}.get(path.suffix.lower())
    if slot is None:
        with path.open("rb") as file:
            head = file.read(4)
        cause = "it is not a trace, a visualize_data.bin, or a CSV from `msprof op` or msKPP"
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            cause = "the text is not UTF-8; save the file as CSV UTF-8"
        raise ValueError(f"{path}: {cause if head else 'the file is empty'}")
    return Launch(path, {slot: path})


def find_launch(root: Path, kernel: str | None) -> Launch:
    launches = {each.place.relative_to(root).as_posix(): each for each in _launches(root)}
    if not launches:
        cause = "no result of `msprof op` or msKPP, and no trace, is in this folder or below it"
        raise ValueError(f"{root}: {cause if any(root.iterdir()) else 'the folder is empty'}")
    own = launches.get(".")
    if own and len(launches) > 1 and set(own.files) == {(Role.BASIC_INFO, "")}:
        del launches["."]  # only a summary of those below
    names = sorted(launches, key=core_order)
    if kernel is None:
        chosen = ["."] if "." in launches else names
    else:
        chosen = _matching(names, kernel) or (names if len(names) == 1 else [])
    if len(chosen) != 1:
        listed = chosen or names
        count = f"{len(listed)} results"
        problem = f"holds {count}" if kernel is None else f"has {count} that match {kernel!r}"
        problem = problem if chosen else f"has no result named {kernel!r}"
        more = [f"and {len(listed) - _NAMES_LISTED} more"] * (len(listed) > _NAMES_LISTED)
        raise SeveralLaunchesError(
            f"{root} {problem}. Choose one with kernel=NAME or --kernel NAME:\n  "
            + "\n  ".join([*listed[:_NAMES_LISTED], *more]),
            listed,
        )
    launch = launches[chosen[0]]
    for paths in launch.clashes:
        raise ValueError(
            f"{launch.place} has more than one file of a kind: {', '.join(path.name for path in paths)}; "
            "open one of them, or keep each launch in a folder of its own"
        )
    return launch


def _matching(names: Sequence[str], kernel: str) -> list[str]:
    """Those with that name, or else with those whole folders in their name, or else with that text in it."""
    wanted = kernel.replace("\\", "/").strip("/").casefold()
    return (
        [name for name in names if name == kernel]
        or [name for name in names if re.search(f"(^|/){re.escape(wanted)}(/|$)", name.casefold())]
        or [name for name in names if wanted in name.casefold()]
    )


def _launches(root: Path) -> Iterator[Launch]:
    found: dict[Path, dict[Slot, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in _candidates(root):
        if slot := slot_by_content(path) or slot_by_name(path):
            folder = path.parent
            while folder != root and _is_inner(folder.name) and slot[0] != Role.SAVED:
                folder = folder.parent
            found[folder][slot].append(path)
    for folder, slots in found.items():
        if (Role.SAVED, "") in slots:
            yield Launch(folder, {(Role.SAVED, ""): slots[Role.SAVED, ""][0]})
            continue
        files, clashes = {}, []
        for slot, paths in slots.items():
            usual = [path for path in paths if slot_by_name(path) == slot] or paths  # others are copies
            if len(usual) == 1:
                files[slot] = usual[0]
            elif slot[0] in _WHOLE_RESULTS:
                yield from (Launch(path, {slot: path}) for path in usual)
            else:
                clashes.append(usual)
        if files or clashes:
            yield Launch(folder, files, clashes)


def _candidates(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    entries = 0
    for name, folders, files in os.walk(root, onerror=refuse):
        folder = Path(name)
        entries += len(folders) + len(files)
        if entries > MAX_ENTRIES:
            raise ValueError(
                f"{root} has more than the limit of {MAX_ENTRIES:,} files; open a folder inside it"
            )
        deepest = len(folder.relative_to(root).parts) >= MAX_DEPTH
        folders[:] = [] if deepest else sorted(each for each in folders if not is_skipped(each))
        paths = (folder / each for each in sorted(files) if not is_skipped(each))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())
