"""Schedules a Program a few times over, each time with better costs for its transfers."""

import numpy as np

from msot_jupyter.hardware.device import Parameters
from msot_jupyter.simulate.columns import Index, run_starts
from msot_jupyter.simulate.device.costs import cost_of
from msot_jupyter.simulate.device.l2 import serve
from msot_jupyter.simulate.device.reuse import Floats, Transfers, find_touches
from msot_jupyter.simulate.device.sharing import Overlaps
from msot_jupyter.simulate.device.streams import Streams
from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.schedule import NEVER
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.trace import Role

_ROUNDS = 2
_SETTLED = 0.01  # a round that would change the transfers' costs by less is not worth scheduling
_WINDOW_TRANSFERS = 8  # HBM's sustained rate holds over this many typical transfers


class DeviceRun:
    def __init__(self, graph: Graph, settings: Settings, parameters: Parameters) -> None:
        self.program = program = graph.program
        self.settings, self.parameters, self.chip = settings, parameters, settings.chip
        self.streams = streams = Streams(graph)
        self.hit_rate: float | None = None
        costs = [cost_of(signature, self.chip, parameters) for signature in program.signatures]
        cycles, *of_transfers = np.array(costs, np.float64).T
        speed = program.table(lambda signature: settings.faster.get(signature.unit, 1), np.float64)
        self.cost = _whole(cycles / speed).take(streams.signature)
        item = np.flatnonzero((of_transfers[0] > 0).take(streams.signature))
        signature = streams.signature.take(item)
        size, traffic, lines, writes, tensor_bytes = (column.take(signature) for column in of_transfers)
        self.transfers = Transfers(
            item, streams.weight.take(item), size, traffic, lines, writes > 0, tensor_bytes
        )
        self.speed = speed.take(signature)
        self.role = program.table(lambda signature: signature.role, np.int8)

    def times(self) -> tuple[Index, Index]:
        """The start and end of each item, in cycles from when the cores start."""
        streams, transfers, cost = self.streams, self.transfers, self.cost
        start = streams.starts(cost)
        item = transfers.item
        if not len(item) or start.min() == NEVER:
            return start, start + cost
        in_time = start.take(item).argsort(kind="stable")
        touches = find_touches(self.program, streams, transfers, in_time)
        miss, rivals = serve(touches, transfers, in_time, self.settings, self.parameters)
        cost[item] += _whole(rivals * transfers.lines * self.parameters.same_line_cycles / self.speed)
        read = np.where(transfers.writes, 0, transfers.moved)
        if read.any():
            self.hit_rate = float(np.clip(1 - read @ miss / read.sum(), 0, 1))
        lag = np.zeros(len(cost), np.int64)
        lag[item] = self._latency(miss)
        # Where a flag does the waiting, the transfer after it is the one that is late.
        late = None
        if (self.role == Role.WAIT).any():
            role = self.role.take(streams.signature)
            late = streams.next_on_lane(role == Role.WORK)
            lag = np.where(role == Role.SET, 0, lag.take(late))

        start = self._share(start, miss, lag)
        # Transfers that follow one another hide their latency. It shows only where the pipe stood idle.
        shown = np.minimum(streams.idle_before(start, cost), lag)
        if late is None:
            start -= shown
            cost += shown
        else:
            cost += np.bincount(late, shown, len(cost)).astype(np.int64)
            start = streams.starts(cost)
        return self._stretch(start, start + cost, miss)

    def _latency(self, miss: Floats) -> Index:
        parameters = self.parameters
        read_ns = parameters.hit_latency_ns * (1 - miss) + parameters.miss_latency_ns * miss
        ns = np.where(self.transfers.writes, parameters.write_latency_ns, read_ns)
        return _whole(ns * self.chip.mhz / 1000 / self.speed)

    def _per_cycle(self, bytes_per_s: float) -> float:
        return bytes_per_s / (self.chip.mhz * 1e6)

    def _share(self, start: Index, miss: Floats, lag: Index) -> Index:
        """A transfer queues at HBM behind those that it meets, and then passes through L2 with them."""
        chip, parameters, transfers, cost = self.chip, self.parameters, self.transfers, self.cost
        item, traffic = transfers.item, transfers.traffic / self.speed
        reads = np.where(transfers.writes, 0, traffic)
        alone = cost.take(item)
        # The cycles for which each transfer has the whole of HBM, of L2's read ports and of L2.
        works = [
            traffic * miss / self._per_cycle(chip.hbm_tb_per_s * 1e12),
            reads / (parameters.l2_read_bytes_per_cycle * chip.cube_cores),
            traffic / self._per_cycle(chip.l2_tb_per_s * 1e12),
        ]
        lane = self.streams.lane.take(item)
        order = lane.argsort()
        pipes = transfers.weight.take(order)[run_starts(lane.take(order))].sum()
        for done in range(_ROUNDS):
            before = cost.take(item)
            first = start.take(item)
            overlaps = Overlaps(first, first + before)
            # No transfer gets less than an equal share.
            hbm, ports, l2 = (
                np.clip(overlaps.met(work * transfers.weight), 0, work * pipes) for work in works
            )
            shared = _whole(np.maximum.reduce([alone, ports, l2]) + hbm)
            if done and np.abs(shared - before).sum() < _SETTLED * before.sum():
                break
            cost[item] = shared
            start = self.streams.starts(cost, lag)
        return start

    def _stretch(self, start: Index, end: Index, miss: Floats) -> tuple[Index, Index]:
        """Slows everything wherever the transfers still ask for more than there is."""
        chip, transfers = self.chip, self.transfers
        first, last = start.take(transfers.item), end.take(transfers.item)
        moved = transfers.moved / self.speed
        hbm = moved * miss / self._per_cycle(chip.hbm_tb_per_s * 1e12)
        peaks = [np.where(transfers.writes, 0, hbm), moved / self._per_cycle(chip.l2_tb_per_s * 1e12)]
        sustained = hbm * transfers.traffic / transfers.bytes
        overlaps = Overlaps(first, last)
        window = int(_WINDOW_TRANSFERS * (last - first).mean()) + 1
        delays = overlaps.delays(peaks, sustained, window)
        if delays[-1] < 0.5:
            return start, end
        start, end = (times + _whole(np.interp(times, overlaps.times, delays)) for times in (start, end))
        return start, end


def _whole(cycles: Floats) -> Index:
    return np.ceil(cycles - 1e-6).astype(np.int64)
