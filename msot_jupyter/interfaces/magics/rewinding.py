"""What a cell changed among the notebook's variables, so that it can run again from the same start."""

from collections import deque
from collections.abc import Iterator
from operator import is_
from types import SimpleNamespace
from typing import Any

_MOST_ITEMS = 200_000  # that are looked at in all. A container that would pass it holds data, not tensors
_ABSENT = object()

Container = list[Any] | dict[Any, Any]


class Changes:
    """Make it before the cell runs, and call `finish` after."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._before = [(container, container.copy()) for container in _containers(namespace)]
        self._changed: list[tuple[Container, Container, Container]] = []

    def finish(self) -> None:
        self._changed = [
            (now, *_differences(was, now)) for now, was in self._before if not _is_same(now, was)
        ]
        self._before = []

    def undo(self) -> None:
        for container, before, after in self._changed:
            _move(container, after, before)

    def redo(self) -> None:
        for container, before, after in self._changed:
            _move(container, before, after)


def _containers(namespace: dict[str, Any]) -> Iterator[Container]:
    """The namespace, and the lists, dicts and notebook's own objects in it, the outermost first."""
    yield namespace
    pending = deque(
        value for name, value in namespace.items() if name[0] != "_" and name not in ("In", "Out")
    )
    seen, left = {id(namespace)}, _MOST_ITEMS
    while pending:
        value = pending.popleft()
        if type(value) is SimpleNamespace or type(value).__module__ == namespace.get("__name__"):
            value = getattr(value, "__dict__", value)
        if issubclass(type(value), list | dict | tuple) and id(value) not in seen and len(value) <= left:
            seen.add(id(value))
            left -= len(value)
            pending.extend(value.values() if isinstance(value, dict) else value)
            if not isinstance(value, tuple):
                yield value


def _is_same(one: Container, other: Container) -> bool:
    items = [[*side, *side.values()] if isinstance(side, dict) else side for side in (one, other)]
    return len(one) == len(other) and all(map(is_, *items))


def _differences(was: Any, now: Any) -> tuple[Container, Container]:
    """Of a dict only the entries that changed, or each run would keep all the notebook's old values alive."""
    if isinstance(now, list):
        return was, list(now)
    changed = [key for key in [*was, *now] if was.get(key, _ABSENT) is not now.get(key, _ABSENT)]
    return {key: was.get(key, _ABSENT) for key in changed}, {key: now.get(key, _ABSENT) for key in changed}


def _move(container: Container, old: Any, new: Any) -> None:
    """What another cell has changed since is the user's, and stays."""
    if isinstance(container, list):
        if _is_same(container, old):
            container[:] = new
        return
    for key, wanted in new.items():
        if container.get(key, _ABSENT) is old[key]:
            if wanted is _ABSENT:
                del container[key]
            else:
                container[key] = wanted
