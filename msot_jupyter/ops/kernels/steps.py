"""Shares the steps of attention among the blocks. A step is one tile of queries against one tile of keys."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from msot_jupyter import ModelError, block_idx, block_num, each_tile
from msot_jupyter.tiling import ceil_div

SLOTS = 2  # steps under way at once
MAX_STEPS = 2_000_000  # more could not stay within the limit on instructions


class Step(NamedTuple):
    head: Any
    first_row: Any
    rows: Any
    first_key: Any
    keys: Any
    is_last: Any  # of its tile of queries
    slot: Any


class Steps:
    """A table of every step, as a host would work it out. The blocks take the tiles of queries in turn."""

    def __init__(
        self, heads: int, rows: int, keys: Any, tile_q: int, tile_kv: int, q_len: int | None
    ) -> None:
        """`keys` is their number, or a number for each head."""
        tiles = heads * ceil_div(rows, tile_q)
        if tiles * ceil_div(int(np.max(keys)), tile_kv) > MAX_STEPS:
            raise ModelError(f"attention is past the limit of {MAX_STEPS:,} steps; model fewer heads")
        # Each block's tiles side by side. The last rows, which see most keys, are dealt first.
        dealt = (np.arange(tiles) % block_num()).argsort(kind="stable")
        first_row, head = np.divmod(tiles - 1 - dealt, heads)
        first_row *= tile_q
        height = np.minimum(rows - first_row, tile_q)
        seen = np.broadcast_to(keys, heads)[head]
        if q_len:
            seen = np.clip(first_row % q_len + height + seen - q_len, 1, seen)

        tile = np.arange(tiles).repeat(-(-seen // tile_kv))
        first_key = (np.arange(len(tile)) - tile.searchsorted(tile)) * tile_kv
        left = seen[tile] - first_key
        of_queries = head[tile], first_row[tile], height[tile]
        self._table = *of_queries, first_key, np.minimum(left, tile_kv), left <= tile_kv
        bounds = (dealt[tile] % block_num()).searchsorted(np.arange(block_num() + 1))
        self._first = _item(bounds, block_idx())
        self.count = _item(np.diff(bounds), block_idx())

    def at(self, number: Any) -> Iterator[Step]:
        """That step of this block, if there is one."""
        for zero in only_if((number >= 0) & (number < self.count)):
            exists = number + zero  # now only in the passes that have such a step
            yield Step._make([*[_item(one, self._first + exists) for one in self._table], exists % SLOTS])


def _item(table: Any, index: Any) -> Any:
    """A ready model is traced as it stands, and only np.choose can take a traced index."""
    return table[index] if isinstance(index, int | np.integer) else np.choose(index, table)


def only_if(condition: Any) -> Iterable[Any]:
    """A traced index cannot be branched on, so this is a loop of one pass or none."""
    return each_tile(condition * 1)
