"""A traced loop must be a `for` statement: `list(...)` or a comprehension would collect its traces."""

import dis
from functools import lru_cache
from types import FrameType

from msot_jupyter.errors import ModelError
from msot_jupyter.errors.places import Place

_COLLECTING = {dis.opmap[name] for name in ("LIST_APPEND", "SET_ADD", "MAP_ADD")}
_ITERATING = {dis.opmap[name] for name in ("GET_ITER", "GET_YIELD_FROM_ITER")}
_ONLY_FOR = "each_tile and each_core work only in a `for` statement"


def check_iterated_directly(frame: FrameType) -> None:
    """`zip` would pair each trace with one item, and the first two may well be alike."""
    if frame.f_code.co_code[frame.f_lasti] not in _ITERATING:
        raise ModelError(
            f"{_ONLY_FOR} of their own, not in zip, enumerate, list or the like; "
            "nest them, look values up with np.choose(i, table), or use range here"
        )


def for_statement(frame: FrameType) -> Place:
    """Where the loop is that this frame is running."""
    code, at = frame.f_code, frame.f_lasti
    while code.co_code[at] == dis.opmap["CACHE"]:
        at -= 2
    place = Place(code, at)
    may_collect = not _COLLECTING.isdisjoint(code.co_code[at::2])
    if code.co_code[at] != dis.opmap["FOR_ITER"] or (may_collect and _is_comprehension(place)):
        raise ModelError(f"{_ONLY_FOR}; use range here")
    return place


@lru_cache(maxsize=64)
def _is_comprehension(loop: Place) -> bool:
    """From Python 3.12 a comprehension has no frame. It adds to a collection below its iterators."""
    ends: list[int] = []
    for instruction in dis.get_instructions(loop.code):
        if instruction.offset >= loop.offset:
            ends = [end for end in ends if end > instruction.offset]
            if instruction.opname == "FOR_ITER":
                ends.append(instruction.argval)
            if not ends:
                break
            if instruction.opcode in _COLLECTING and instruction.argval > len(ends):
                return True
    return False
