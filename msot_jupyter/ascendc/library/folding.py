"""Reductions of terms along an axis, which stays with a length of 1."""

from functools import partial

from msot_jupyter.ascendc.library.terms import Term, across, apply, empty, repeat, store

_ACROSS = {"vadd": "vcadd", "vmax": "vcmax", "vmin": "vcmin"}


def folded(instruction: str, x: Term, axis: int = -1) -> Term:
    """Folds the axis in halves. Within one repeat of the last axis, a reducing instruction takes over."""
    axis %= len(x.shape)
    finish = _ACROSS.get(instruction) if axis == len(x.shape) - 1 else None
    unit, before = repeat(x.dtype) if finish else 1, (slice(None),) * axis

    def part(term: Term, start: int, stop: int | None = None) -> Term:
        return term[(*before, slice(start, stop))]

    while (length := x.shape[axis]) > unit:
        kept = -(-length // (2 * unit)) * unit
        half, paired = empty(x.dtype, *x.shape[:axis], kept, *x.shape[axis + 1 :]), length - kept
        store(part(half, 0, paired), apply(instruction, part(x, 0, paired), part(x, kept)))
        store(part(half, paired), part(x, paired, kept))
        x = half
    return across(finish, x) if finish else x


total, greatest = partial(folded, "vadd"), partial(folded, "vmax")


def mean(x: Term, axis: int = -1) -> Term:
    return total(x, axis) / x.shape[axis]
