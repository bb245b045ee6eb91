"""The JSON of the container's blocks 5 to 9. A field that some release lacks has a default."""

from msgspec import Struct

from msot_jupyter.formats.msprof.container import Number


class Row(Struct):
    name: str = ""
    value: list[Number] = []


class Durations(Struct):
    head_name: list[str] = []
    row: list[Row] = []


class OldDurations(Struct):
    block_id: Number = None
    duration: list[Number] = []


class Base(Struct):
    name: str | None = None
    soc: str | None = None
    op_type: str = ""
    duration: Number = None
    block_dim: Number = None
    mix_block_dim: Number = None
    device_id: Number = None
    pid: Number = None
    cur_freq: Number = None
    rated_freq: Number = None
    advice: list[str] | None = None
    block_detail: Durations | list[OldDurations] | None = None
    mix_block_detail: Durations | list[OldDurations] | None = None


class Load(Struct):
    block_id: Number = None
    block_type: str = ""
    name: str = ""
    unit: Number = None
    value: Number = None
    origin_value: Number = None
    data_detail: "Load | None" = None


class Loads(Struct):
    advice: list[str] | None = None
    subblock_detail: list[Load] | None = None


class Arrow(Struct):
    memory_path: Number = None
    request: Number = None
    bandwidth: Number = None
    peak_ratio: Number = None
    display: Number | bool = 1


class Diagram(Struct, rename={"cache": "L2cache", "cube": "Cube", "vector0": "Vector", "vector1": "Vector1"}):
    core_no: Number = None
    advice: list[str] | None = None
    cache: dict[str, Number] | None = None
    cube: dict[str, Number] | None = None
    vector0: dict[str, Number] | None = None
    vector1: dict[str, Number] | None = None
    memory_unit: list[Arrow] | None = None

    @property
    def units(self) -> dict[str, dict[str, Number]]:
        """The figures of each core that has any."""
        figures = {"cube0": self.cube, "vector0": self.vector0, "vector1": self.vector1}
        return {sub_block: unit for sub_block, unit in figures.items() if unit}


class Diagrams(Struct):
    core_memory_map: list[Diagram] | None = None


class MemoryTable(Struct):
    table_name: str = ""
    header_name: list[str] = []
    row: list[Row] = []


class BlockTables(Struct):
    block_id: Number = None
    advice: list[str] | None = None
    table_detail: list[MemoryTable] | None = None


class MemoryTables(Struct):
    table_per_block: list[BlockTables] | None = None
