"""Turns what a Recorder collected into a Program."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from msot_jupyter.errors import ModelError
from msot_jupyter.ir.limits import OFFSET_BITS
from msot_jupyter.ir.program import Program
from msot_jupyter.ir.signature import OUT, Signature, X
from msot_jupyter.model import ranges
from msot_jupyter.model.recorder import SITE_BITS, Recorder
from msot_jupyter.model.tracing.body import ROW
from msot_jupyter.model.tracing.traced import Traced

_SITE_MASK = (1 << SITE_BITS) - 1


def finish(recorder: Recorder) -> Program:
    recorder.check_usable()
    if recorder.body:
        raise ModelError("a traced loop did not run to its end; loop with range")
    recorder.flush()
    if len(recorder.chunks) != 1 or not recorder.chunks[0].flags.c_contiguous:
        joined = np.empty((ROW, recorder.flushed), np.int64)
        recorder.chunks = [np.concatenate(recorder.chunks, axis=1, out=joined) if recorder.chunks else joined]
    columns = recorder.chunks[0]
    pins = np.concatenate([np.empty((0, 3), np.int64), *recorder.pin_chunks])
    signatures = list(recorder.signatures)

    # Empty slices and the ends of ranges took rows, so that every pass of a traced loop has the same ones.
    is_idle = np.array([signature.work == 0 for signature in signatures], bool)
    idle = np.flatnonzero(is_idle.take(columns[0])) if is_idle.any() else np.empty(0, np.int64)
    found, notes = _ranges(recorder, signatures, columns, idle)
    if len(idle):
        columns = columns.compress(~is_idle.take(columns[0]), axis=1)
        pins = pins[~np.isin(pins[:, 0], idle)]
        pins[:, ::2] -= idle.searchsorted(pins[:, ::2])

    signature, used_signatures = _in_order_of_use(columns[0], len(signatures), np.int32)
    site, used_sites = _in_order_of_use(columns[1] & _SITE_MASK, recorder.sites.size, np.int32)
    core, used_cores = _in_order_of_use(columns[1] >> SITE_BITS, len(recorder.cores), np.int16)
    sources, places = recorder.sites.describe(used_sites)
    core_names = list(recorder.cores)
    validity = np.full(len(recorder.origins) // 2, -1, np.int8)
    for address, said in recorder.scope.validity.values():
        validity[(address.values if isinstance(address, Traced) else address) >> OFFSET_BITS] = said
    address = columns[2:]
    recorder.scope.written = np.zeros(len(validity), bool)
    recorder.scope.written[address[OUT] >> OFFSET_BITS if len(validity) else []] = True
    return Program(
        [signatures[at] for at in used_signatures],
        signature,
        [core_names[at] for at in used_cores],
        core,
        address,
        pins,
        sources,
        site,
        places,
        recorder.origins,
        validity,
        found,
        notes,
    )


def _in_order_of_use(codes: NDArray[np.int64], count: int, dtype: Any) -> tuple[NDArray[Any], list[int]]:
    """New codes in order of first use, so that traced and plain loops give the same; and the old ones."""
    first = np.full(count, len(codes), np.int32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    used = np.flatnonzero(first < len(codes))
    used = used[first[used].argsort()]
    renumbered = np.zeros(count, dtype)
    renumbered[used] = np.arange(len(used))
    return renumbered.take(codes), used.tolist()


def _ranges(
    recorder: Recorder, signatures: list[Signature], columns: NDArray[np.int64], idle: NDArray[np.int64]
) -> tuple[ranges.Ranges, list[str]]:
    kinds = np.array([signature.instruction for signature in signatures], str)
    is_start, is_end, is_mark = (kinds == kind for kind in (ranges.START, ranges.END, ranges.MARK))
    rows = idle[(is_start | is_end | is_mark)[columns[0, idle]]]
    signature, site = columns[0, rows], columns[1, rows]
    closer = ranges.pair_up(is_start[signature], is_end[signature], columns[2 + X, rows])
    position = np.append(rows - idle.searchsorted(rows), columns.shape[1] - len(idle))
    opens = ~is_end[signature]
    used, label = np.unique(signature[opens], return_inverse=True)
    core_names = list(recorder.cores)
    found = ranges.Ranges(
        [signatures[at].options for at in used],
        label,
        [core_names[core] for core in (site[opens] >> SITE_BITS).tolist()],
        position[:-1][opens],
        position[closer[opens]],
    )
    left_open = dict.fromkeys(
        zip(signature[closer < 0].tolist(), (site[closer < 0] & _SITE_MASK).tolist(), strict=True)
    )
    notes = [
        f"range {signatures[at].options[0]!r} (line {recorder.sites.stack(where)[0].line}) was left open, "
        "so it runs to the end of the model"
        for at, where in left_open
    ]
    return found, notes
