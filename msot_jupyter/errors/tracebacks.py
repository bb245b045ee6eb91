"""Errors point at the user's lines, without ours."""

from types import TracebackType

from msot_jupyter.errors.places import is_ours

_PLUMBING = ("contextlib",)


def users_part(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    while traceback is not None:
        frame = traceback.tb_frame
        if not is_ours(frame.f_code) and frame.f_globals.get("__name__") not in _PLUMBING:
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback
