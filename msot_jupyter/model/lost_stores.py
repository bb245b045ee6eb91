"""Finds data that is written to a slice past a tensor's end. Slices clip, so it would vanish in silence."""

from collections.abc import Sequence

import numpy as np

from msot_jupyter.ir.builder import SITE_BITS
from msot_jupyter.ir.columns import Index, sorted_order
from msot_jupyter.ir.faults import Noticed
from msot_jupyter.ir.signature import OUT, Signature, X
from msot_jupyter.model.spec import Spec

_LOST = "lost"  # in place of the name of an instruction that does no work
_OTHER, _LOAD, _EMPTY_LOAD, _STORE = range(4)


def marked(signature: Signature, out: Spec | None) -> Signature:
    source = signature.operands[X]
    is_lost = out and out.window and out.window.is_past_end and source and source.elements
    return signature._replace(name=_LOST) if is_lost else signature


def lost_stores(columns: Index, signatures: Sequence[Signature]) -> list[Noticed]:
    """Only where the core has loaded data since its last store, and none of those loads was empty.

    In a pass that is wholly past the end the loads are empty too, and nothing is lost.
    """
    is_lost = np.array([signature.name == _LOST for signature in signatures], bool)
    if not is_lost.any():
        return []
    kind = np.array(list(map(_kind, signatures)), np.int8).take(columns[0])
    rows = np.flatnonzero((kind != _OTHER) | is_lost.take(columns[0]))
    rows = rows[sorted_order(columns[1, rows] >> SITE_BITS)]
    kind, core, at = kind[rows], columns[1, rows] >> SITE_BITS, np.arange(len(rows))
    begins_pass = np.append(True, (kind[:-1] == _STORE) | (core[:-1] != core[1:]))
    first, load, empty = (
        np.maximum.accumulate(np.where(passes, at, -1))
        for passes in (begins_pass, kind == _LOAD, kind == _EMPTY_LOAD)
    )
    lost = np.sort(rows[is_lost.take(columns[0, rows]) & (load >= first) & (empty < first)])
    cores, sites = np.divmod(columns[1, lost], 1 << SITE_BITS)
    found = []
    for site in np.unique(sites).tolist():
        own = lost[sites == site]
        signature = signatures[columns[0, own[0]]]
        out, source = signature.operands[OUT], signature.operands[X]
        problem = (
            f"{signature.instruction} writes {source} to a slice that starts past the end of its "
            f"{out and out.memory} tensor, so the data is lost"
        )
        cure = "correct the slice's start, or make the tensor larger"
        on = tuple(np.unique(cores[sites == site]).tolist())
        found.append(
            Noticed(
                "memcheck",
                "error",
                "access past a tensor",
                problem,
                cure,
                site,
                on,
                len(own),
                row=int(own[0]),
            )
        )
    return found


def _kind(signature: Signature) -> int:
    out, source = signature.operands[OUT], signature.operands[X]
    if signature.instruction != "load" or not out or not source:
        return _OTHER
    if source.memory == "GM":
        return _LOAD if source.elements else _EMPTY_LOAD
    return _STORE if out.memory == "GM" else _OTHER
