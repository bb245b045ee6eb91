"""Errors point at the user's lines, without ours."""

from types import TracebackType

from msot_jupyter.model.places import is_ours


def users_part(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    while traceback is not None:
        if not is_ours(traceback.tb_frame.f_code):
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback
