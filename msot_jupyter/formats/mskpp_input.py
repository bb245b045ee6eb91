"""Reads back what msKPP wrote: its two tables, and the cycles behind its trace."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from msot_jupyter.formats.chrome.dialects import UNIT_OF_PIPE, path_of
from msot_jupyter.formats.csv_table import Table
from msot_jupyter.hardware.chips import ChipSpec, find_chip
from msot_jupyter.trace import CoreCounters, Ints, Role, Trace

_MSKPP_CHIP = find_chip("Ascend910B1")  # whatever chip the model named
_DRAWN_FLAG_CYCLES = 2


def _chip_at(mhz: float) -> ChipSpec | None:
    return _MSKPP_CHIP if mhz == _MSKPP_CHIP.mhz else None


def _clock(cycles: float, duration_us: float) -> float:
    """Cycles over time, or msKPP's own clock if rounding explains the difference."""
    if not cycles or not duration_us or abs(cycles / _MSKPP_CHIP.mhz - duration_us) < 1e-4:
        return _MSKPP_CHIP.mhz
    return max(1, round(cycles / duration_us))


def in_cycles(trace: Trace, cycles: Ints) -> Trace:
    """Recovers the schedule. msKPP draws each wait over its stall, and no flag shorter than two cycles."""
    events = trace.events
    assert events is not None
    assert events.flows is not None
    work = np.flatnonzero(events.role == Role.WORK)
    mhz = _MSKPP_CHIP.mhz
    if len(work):
        longest = work[cycles[work].argmax()]
        mhz = _clock(int(cycles[longest]), float(events.end[longest] - events.start[longest]))
    start, drawn_end = (
        np.rint((times * mhz).clip(0, 2**62)).astype(np.int64) for times in (events.start, events.end)
    )
    is_wait = events.role == Role.WAIT
    start = np.where(is_wait & (drawn_end - start > _DRAWN_FLAG_CYCLES), drawn_end - cycles, start)
    sets, waits = events.flows.T
    start[waits] = np.maximum(start[waits], start[sets] + cycles[sets])
    events = replace(events, start=start, end=start + cycles)
    ranges = [
        each._replace(start=round(each.start * mhz), end=round(each.end * mhz)) for each in trace.ranges
    ]
    duration = int(events.end.max(initial=0))
    return replace(
        trace, duration=duration, ticks_per_us=mhz, mhz=mhz, chip=_chip_at(mhz), events=events, ranges=ranges
    )


def read_statistics(pipes: Table | None, instructions: Table | None) -> Trace:
    """The totals of a run that wrote no trace."""
    if pipes is None:
        assert instructions is not None
        raise ValueError(
            f"{instructions.path}: this table has no times for the run; "
            "open its folder, with Pipe_statistic.csv or trace.json in it"
        )
    names = [name or "" for name in pipes.texts("Pipe")]
    times, cycles, ops = (pipes.numbers(column) for column in ("Duration(us)", "Cycle", "Ops"))
    duration_us, mhz, longest = None, _MSKPP_CHIP.mhz, 0.0
    seen = set()
    by_core: dict[str, dict[str, int]] = defaultdict(dict)
    for row, name in enumerate(names):
        core, found, pipe = name.rpartition("PIPE-")
        if name.casefold() in seen:
            raise pipes.error(row, f"{name!r} has a row already")
        seen.add(name.casefold())
        if name.casefold() == "total":
            duration_us = times[row]
        elif found and found + pipe in UNIT_OF_PIPE:
            by_core[core.removesuffix("-")][UNIT_OF_PIPE[found + pipe]] = row
            if (cycles[row] or 0) > longest:
                longest = cycles[row] or 0
                mhz = _clock(longest, times[row] or 0)
        else:
            raise pipes.error(row, f"{name!r} is not one of msKPP's pipes")
    if duration_us is None:
        raise ValueError(f"{pipes.path}: no Total row gives the duration")

    # The table of instructions adds up all cores, so it tells the paths only of a run on one.
    moved: dict[str, float] = {}
    if instructions and len(by_core) == 1:
        for instruction, size in zip(
            instructions.texts("Instruction"), instructions.numbers("Size(B)"), strict=True
        ):
            if (path := path_of(instruction or "")) and size is not None:
                moved[path] = moved.get(path, 0) + size
    counters = [
        CoreCounters(
            core,
            _core_kind(set(rows)),
            duration_us,
            round(duration_us * mhz),
            busy_us={unit: (cycles[row] or 0) / mhz for unit, row in rows.items()},
            bytes=moved,
            ops={unit: count * (1 + (unit == "CUBE")) for unit, row in rows.items() if (count := ops[row])},
        )
        for core, rows in by_core.items()
    ]
    chip = _chip_at(mhz)
    return Trace("", "mskpp", round(duration_us * mhz), mhz, mhz, chip, list(by_core), counters=counters)


def _core_kind(units: set[str]) -> str:
    if units.isdisjoint({"CUBE", "MTE1", "FIXP"}):
        return "vector"
    return "mix" if "VECTOR" in units else "cube"
