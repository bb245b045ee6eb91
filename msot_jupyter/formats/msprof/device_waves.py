"""With more blocks than cores, blocks take turns. The files have a row a block, and name no core."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import heapreplace
from typing import Any

from msot_jupyter.hardware.chips import CHIPS, ChipSpec
from msot_jupyter.trace import CoreCounters

_REPLAY_NOISE = 1.1  # counters come from replays, so the cores' times may add up to more than the task's

Block = list[CoreCounters]  # one core, or the cube core and the vector cores of a mix block


def share_cores(
    rows: list[CoreCounters], task_us: float | None, chip: ChipSpec | None, mhz: float | None, *, is_mix: bool
) -> list[CoreCounters]:
    """One row for each core of the chip. Rows stay as they are if every block had a core of its own.

    The CSVs do not name the chip. It is then taken to be the smallest known one, of that clock if there is
    any, that could have run the blocks within the task's time.
    """
    blocks: defaultdict[int | None, Block] = defaultdict(list)
    for row in rows:
        blocks[row.block].append(row)
    is_vector = not is_mix and all(row.kind == "vector" for row in rows)
    chips = [chip] if chip else [known for known in CHIPS if known.mhz == mhz] or CHIPS
    for count in sorted({known.vector_cores if is_vector else known.cube_cores for known in chips}):
        if len(blocks) <= count:
            return rows
        queues, end_us = _deal(blocks.values(), count)
        if task_us and end_us <= _REPLAY_NOISE * task_us:
            break
    else:
        if task_us and not chip:  # they ran side by side, on a chip that is larger than any we know
            return rows
    return [_added(same, is_mix=is_mix) for queue in queues for same in _by_sub_block(queue)]


def _deal(blocks: Iterable[Block], count: int) -> tuple[list[Block], float]:
    """Gives each block to the core that is free first. Returns each core's rows, and when the last ends."""
    queues: list[Block] = [[] for _ in range(count)]
    free_at = [(0.0, 0, core) for core in range(count)]
    for block in blocks:
        time, taken, core = free_at[0]
        queues[core] += block
        heapreplace(free_at, (time + max(row.duration_us for row in block), taken + 1, core))
    return queues, max(free_at)[0]


def _by_sub_block(rows: Block) -> Iterable[Block]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.core.partition(".")[2]].append(row)
    return groups.values()


def _added(rows: Block, *, is_mix: bool) -> CoreCounters:
    duration = sum(row.duration_us for row in rows)
    # A mix kernel's rates are over the whole task, so they add up. Others are over each block's own time.
    weights = [1 if is_mix else row.duration_us / (duration or 1) for row in rows]
    figures: dict[str, Any] = {}
    for name in ("busy_us", "wait_us", "instructions", "bytes", "ops", "requests"):
        figures[name] = _summed([getattr(row, name) for row in rows], [1] * len(rows))
    for name in ("gb_per_s", "peak_share"):
        figures[name] = _summed([getattr(row, name) for row in rows], weights)
    for name in ("cycles", "gm_bytes"):
        known = [getattr(row, name) for row in rows]
        figures[name] = None if None in known else sum(known)
    hits = [(row.l2_hit_rate, row.gm_bytes or 1) for row in rows if row.l2_hit_rate is not None]
    if hits:
        figures["l2_hit_rate"] = sum(rate * size for rate, size in hits) / sum(size for _, size in hits)
    return CoreCounters(rows[0].core, rows[0].kind, duration, block=rows[0].block, **figures)


def _summed(figures: Sequence[Mapping[str, Any]], weights: Sequence[float]) -> dict[str, Any]:
    total: Counter[str] = Counter()
    for own, weight in zip(figures, weights, strict=True):
        total.update({key: value * weight for key, value in own.items()})
    return dict(total)
