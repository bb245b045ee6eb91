"""The timeline. Python lays the trace out; the browser, in `js/`, draws and explores it."""

from msot_jupyter.views.timeline.timeline import Timeline, lock_axes

__all__ = ["Timeline", "lock_axes"]
