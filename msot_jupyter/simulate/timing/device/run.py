"""Schedules a Program a few times over, each time with better costs for its transfers."""

from functools import reduce

import numpy as np

from msot_jupyter.hardware.device import SAME_LINE_CYCLES, Parameters
from msot_jupyter.ir.columns import Index
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.schedule import NEVER
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.timing.device.costs import cost_of
from msot_jupyter.simulate.timing.device.l2 import Service, serve
from msot_jupyter.simulate.timing.device.reuse import Floats, Transfers, find_touches
from msot_jupyter.simulate.timing.device.sharing import Overlaps
from msot_jupyter.simulate.timing.device.streams import Streams
from msot_jupyter.trace import Role

_ROUNDS = 2
_SETTLED = 0.01  # a round that would change the transfers' costs by less is not worth scheduling
_WINDOW_TRANSFERS = 8  # write-backs are spread over the time of this many typical transfers


class DeviceRun:
    """Times the items of `streams`. A unit that a what-if makes faster also asks that much less of memory."""

    def __init__(self, graph: Graph, settings: Settings, parameters: Parameters) -> None:
        self.program = program = graph.program
        self.settings, self.parameters, self.chip = settings, parameters, settings.chip
        self.streams = streams = Streams(graph)
        self.hit_rate: float | None = None
        self.l2_miss = np.zeros(len(streams.weight), np.float32)
        costs = np.array([cost_of(one, self.chip, parameters) for one in program.signatures], np.float64).T
        speed = program.table(lambda signature: settings.faster.get(signature.unit, 1), np.float64)
        self.cost = _whole(costs[0] / speed).take(streams.signature)
        item = np.flatnonzero(costs[1:].any(axis=0).take(streams.signature))
        signature = streams.signature.take(item)
        writes, *figures = costs[1:].take(signature, 1)
        self.transfers = Transfers(item, streams.weight.take(item), writes > 0, *figures)
        self.speed = speed.take(signature)
        self.pipes = streams.lanes_of(item)
        # Cycles a byte, if one transfer had the whole of HBM or of L2.
        self.hbm_pace = self.chip.mhz / (self.chip.hbm_tb_per_s * 1e6)
        self.l2_pace = self.chip.mhz / (self.chip.l2_tb_per_s * 1e6)

    def times(self) -> tuple[Index, Index]:
        """The start and end of each item, in cycles from when the cores start."""
        streams, transfers, cost = self.streams, self.transfers, self.cost
        start = streams.starts(cost)
        if not len(transfers.item) or start.min() == NEVER:
            return start, start + cost
        in_time = start.take(transfers.item).argsort(kind="stable")
        touches = find_touches(self.program, streams, transfers, in_time)
        service = serve(touches, transfers, in_time, self.settings, self.parameters)
        self.l2_miss[transfers.item] = service.miss
        read = np.where(transfers.writes, 0, transfers.moved)
        if read.any():
            self.hit_rate = min(max(1 - float((read * service.miss).sum() / read.sum()), 0), 1)

        lag = np.zeros(len(cost), np.int64)
        lag[transfers.item] = self._latency(service.miss)
        # Where a flag does the waiting, the transfer after it is the one that is late.
        late, roles = None, self.program.table(lambda signature: signature.role, np.int8)
        if (roles == Role.WAIT).any():
            role = roles.take(streams.signature)
            late = streams.next_on_lane(role == Role.WORK)
            lag = np.where(role == Role.SET, 0, lag.take(late))
        start = self._share(start, service, lag)

        # Transfers that follow one another hide their latency. It shows only where the pipe stood idle.
        shown = np.minimum(streams.idle_before(start, cost), lag)
        if late is None:
            start -= shown
            cost += shown
        else:
            cost += np.bincount(late, shown, len(cost)).astype(np.int64)
            start = streams.starts(cost)
        return self._stretch(start, start + cost, service.miss)

    def _latency(self, miss: Floats) -> Index:
        parameters = self.parameters
        read_ns = parameters.hit_latency_ns * (1 - miss) + parameters.miss_latency_ns * miss
        ns = np.where(self.transfers.writes, parameters.write_latency_ns, read_ns)
        return _whole(ns * (self.chip.mhz / 1000) / self.speed)

    def _share(self, start: Index, service: Service, lag: Index) -> Index:
        """A transfer queues at HBM behind those that it meets, and then passes through L2 with them."""
        parameters, transfers, cost = self.parameters, self.transfers, self.cost
        item, traffic = transfers.item, transfers.traffic / self.speed
        taking_turns = service.rivals * transfers.lines * SAME_LINE_CYCLES / self.speed
        least, port = cost.take(item) + taking_turns, transfers.port / self.speed + taking_turns
        # The cycles for which each transfer has the whole of HBM, of L2's read ports and of L2.
        read_ports = parameters.l2_read_bytes_per_cycle * self.chip.cube_cores
        works = [
            traffic * service.miss * self.hbm_pace,
            np.where(transfers.writes, 0, traffic / read_ports),
            traffic * self.l2_pace,
        ]
        # No transfer gets less than an equal share, so L2 matters only where that is slower than the port.
        works[1:] = [work for work in works[1:] if (work * self.pipes > port).any()]
        for done in range(_ROUNDS):
            first, before = start.take(item), cost.take(item)
            overlaps = Overlaps(first, first + before)
            hbm, *l2 = (np.minimum(overlaps.met(one * transfers.weight), one * self.pipes) for one in works)
            shared = _whole(np.maximum(reduce(np.maximum, l2, port) + hbm, least))
            if done and np.abs(shared - before).sum() < _SETTLED * before.sum():
                break
            cost[item] = shared
            start = self.streams.starts(cost, lag)
        return start

    def _stretch(self, start: Index, end: Index, miss: Floats) -> tuple[Index, Index]:
        """Slows everything wherever the transfers still ask for more than there is."""
        transfers = self.transfers
        first, last = start.take(transfers.item), end.take(transfers.item)
        moved = transfers.moved / self.speed
        hbm = moved * miss * self.hbm_pace
        peaks = [np.where(transfers.writes, 0, hbm), moved * self.l2_pace]
        buffered, lengths = hbm * transfers.traffic / transfers.bytes, last - first
        if (np.maximum(buffered, peaks[1]) * self.pipes <= lengths * transfers.weight).all():
            return start, end  # each is within an equal share
        overlaps = Overlaps(first, last)
        delays = overlaps.spreading(peaks, buffered, int(_WINDOW_TRANSFERS * lengths.mean()) + 1)
        if delays[-1] < 0.5:
            return start, end
        start, end = _delayed(start, end, overlaps.times, delays)
        overlaps = Overlaps(start.take(transfers.item), end.take(transfers.item))
        return _delayed(start, end, overlaps.times, overlaps.levelling(peaks))


def _delayed(start: Index, end: Index, times: Index, delays: Floats) -> tuple[Index, Index]:
    return start + _whole(np.interp(start, times, delays)), end + _whole(np.interp(end, times, delays))


def _whole(cycles: Floats) -> Index:
    return np.ceil(cycles - 1e-6).astype(np.int64)
