"""Which transfers L2 serves. It is write-back: a write reaches HBM only once L2 has begun to fill."""

from typing import NamedTuple

import numpy as np

from msot_jupyter.hardware.device import Parameters
from msot_jupyter.ir.columns import Index
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.timing.device.reuse import Floats, Touches, Transfers, distances


class Service(NamedTuple):
    """For each transfer. Twins ask at the same time, so each has the mean of them all."""

    miss: Floats  # the share of its bytes that HBM moves
    rivals: Floats  # as in Touches


def serve(
    touches: Touches | None, transfers: Transfers, in_time: Index, settings: Settings, parameters: Parameters
) -> Service:
    count, capacity = len(in_time), settings.chip.l2_bytes

    def mean(values: Floats) -> Floats:
        assert touches
        means: Floats = np.bincount(touches.transfer, values, count) / transfers.weight
        return means

    def gone(distance: Floats, share: float) -> Floats:
        """The chance that data has left L2 after so many other bytes. None does within `share` of it."""
        chance: Floats = np.interp(distance, (capacity * share, capacity), (0, 1))
        return chance

    rivals = mean(touches.rivals) if touches else np.zeros(count)
    if settings.hit_ratio is not None:
        return Service(np.full(count, 1 - float(settings.hit_ratio)), rivals)
    new = mean(touches.new) if touches else np.ones(count)
    new_bytes = new * transfers.moved
    footprint = new_bytes.sum()
    if settings.cache == "warm":  # the launch before touched the same data
        miss = new * gone(footprint, parameters.l2_kept)
    else:
        absent = 1.0
        if settings.cache == "in_model":
            absent = min(new_bytes[~transfers.writes].sum() / (capacity * parameters.in_model_kept), 1)
        filled = np.empty(count)
        filled[in_time] = new_bytes.take(in_time).cumsum()
        miss = new * np.where(transfers.writes, gone(filled, parameters.l2_dirty), absent)
    if touches and footprint > capacity * parameters.l2_kept:
        distance = np.minimum(distances(touches, transfers), footprint)
        miss += mean((1 - touches.new) * gone(distance, parameters.l2_kept))
    return Service(miss, rivals)
