"""Cache: the hits and misses of each line of L2, and the code behind them."""

from collections.abc import Sequence
from typing import NamedTuple

from msot_jupyter.analysis.line_figures import Place
from msot_jupyter.analysis.totals import ratio
from msot_jupyter.simulate.run import Run, once_per_run


class CacheLoad(NamedTuple):
    line: int
    hits: int
    misses: int
    hit_share: float | None  # of all lines' hits, 0 to 1
    miss_share: float | None


@once_per_run
def cache_loads(run: Run) -> Sequence[CacheLoad]:
    """The line with the most misses first."""
    lines = run.trace.report.cache_map
    hits, misses = sum(at.hits for at in lines), sum(at.misses for at in lines)
    loads = [
        CacheLoad(at.line, at.hits, at.misses, ratio(at.hits, hits), ratio(at.misses, misses)) for at in lines
    ]
    return sorted(loads, key=lambda load: (-load.misses, -load.hits, load.line))


@once_per_run
def _miss_addresses(run: Run) -> dict[int, Sequence[tuple[int, int]]]:
    return {at.line: at.miss_addresses for at in run.trace.report.cache_map}


def missed_by(run: Run, cache_line: int) -> list[Place]:
    """The source lines whose instructions missed a line of L2."""
    spans = _miss_addresses(run)[cache_line]
    places = {
        (line.file, line.line)
        for line in run.trace.report.lines
        if any(first <= end and start <= last for first, last in line.addresses for start, end in spans)
    }
    return sorted(places)
