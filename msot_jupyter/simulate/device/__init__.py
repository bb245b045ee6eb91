"""Estimates what `msprof op` would measure on the named chip."""

from msot_jupyter.simulate.graph import Graph
from msot_jupyter.simulate.settings import Settings
from msot_jupyter.simulate.timing import Times, mskpp_times


def device_times(graph: Graph, settings: Settings) -> Times:
    return mskpp_times(graph, settings)._replace(
        chip=settings.chip, notes=["msKPP's costs, at this chip's clock"]
    )
