"""What an error may advise about a dtype: only steps that the chip has, and that change no value."""

from collections import deque
from collections.abc import Collection

from msot_jupyter.errors import one_of
from msot_jupyter.hardware.dtypes import BITS
from msot_jupyter.ir.instructions import ROUNDINGS

# The bits of the significand, and the greatest exponent.
_FLOATS = {"FP16": (11, 16), "BF16": (8, 128), "FP32": (24, 128)}


def how_to_convert(dtype: str, target: str) -> str:
    """How to get from one dtype to another with no more loss than a direct conversion would have."""
    if route := exact_route(dtype, target):
        return _steps(route)
    start, end = _signed(dtype), _signed(target)
    route = [] if start == end else exact_route(start, end)
    if route is None:
        return "the chip has no exact way between them"
    steps = [f'take .view("{start}")'] * (start != dtype) + [_steps(route)] * bool(route)
    steps += [f'take .view("{target}")'] * (end != target)
    bits = min(BITS[one] for one in (dtype, target) if one != _signed(one) or start == end)
    return f"for values from 0 to {(1 << bits - 1) - 1:,}, " + ", then ".join(steps)


def how_to_reach(dtype: str, accepted: Collection[str], *, moves_bits: bool = False) -> str:
    """How to give an instruction its data in a dtype that it takes. Empty if every way loses some."""
    if moves_bits and (alike := [one for one in accepted if BITS[one] == BITS[dtype]]):
        return f'pass the same bits as .view("{alike[0]}")'
    routes = [route for one in accepted if _holds(one, dtype) and (route := exact_route(dtype, one))]
    return _steps(min(routes, key=len)) if routes else ""


def with_cure(problem: str, cure: str) -> str:
    return f"{problem}; {cure}" if cure else problem


def how_to_match(first: str, second: str) -> str:
    """How to bring two operands to one dtype."""
    for source, target in (first, second), (second, first):
        if cure := how_to_reach(source, [target]):
            return f"take the one in {source} and {cure}"
    return f"give both in {one_of((first, second))}"


def _steps(route: list[str]) -> str:
    return "convert with vconv to " + ", then to ".join(route)


def _signed(dtype: str) -> str:
    """The dtype with the same bits that vconv takes."""
    return {"BOOL": "INT8", "UINT16": "INT16", "UINT32": "INT32", "UINT64": "INT64"}.get(dtype, dtype)


def exact_route(dtype: str, target: str) -> list[str] | None:
    """The fewest conversions, of which only one may round."""
    routes = deque([[dtype]])
    while routes:
        route = routes.popleft()
        is_whole = any(step not in _FLOATS for step in route)
        for step in ROUNDINGS.get(route[-1], ()):
            if step == target != dtype:
                return [*route[1:], step]
            # A whole number that a step cannot hold would be out of the target's range anyway.
            rounds_as_target = is_whole or not _FLOATS.keys() & {step, target}
            is_safe = _holds(step, dtype) or (rounds_as_target and _holds_whole_numbers(step, target))
            if is_safe and step not in route:
                routes.append([*route, step])
    return None


def _holds(wide: str, narrow: str) -> bool:
    """Whether every value of one dtype is also one of another."""
    if narrow not in _FLOATS:
        return _holds_whole_numbers(wide, narrow)
    return wide in (narrow, "FP32")


def _holds_whole_numbers(wide: str, narrow: str) -> bool:
    """Whether `wide` has every whole number in the range of `narrow`."""
    if wide.startswith("U") and not narrow.startswith("U"):
        return False
    needed = _FLOATS[narrow][1] if narrow in _FLOATS else BITS[narrow] - narrow.startswith("INT")
    return needed <= (_FLOATS[wide][0] if wide in _FLOATS else BITS[wide] - wide.startswith("INT"))
