import copy
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter.formats.read import read_trace
from msot_jupyter.trace import Advice, CacheLine
from tests.reading import files
from tests.reading.files import block, container, device_blocks, write

SIMULATED = block(2, files.operator_trace(files.all_core_events())) + files.source_blocks()


def opened(folder, content):
    return read_trace(write(folder / "visualize_data.bin", content))


def test_every_block_of_an_on_board_run(tmp_path):
    trace = opened(tmp_path, block(99, b"unknown") + container(device_blocks()))
    report, (core,) = trace.report, trace.counters
    assert (trace.name, trace.timing, trace.chip.name, trace.mhz) == ("add", "measured", "Ascend910B3", 1800)
    assert core.busy_us == pytest.approx({"VECTOR": 2.5, "MTE2": 8})
    assert (core.bytes, core.instructions) == ({"GM_TO_UB": 102_400}, {"VECTOR": 40, "MTE2": 3})
    assert (core.l2_hit_rate, core.gm_bytes, core.wait_us) == (0.25, 102_400, {})
    assert report.advice == [
        Advice("compute", "slow", (0,)),
        Advice("occupancy", "uneven"),
        Advice("roofline", "memory bound"),
    ]
    assert report.roofline == [
        ("Pipeline", "Pipeline(Vector)", "MTE2", 8, "Vec_FP32(100%)", 4.6, 0.25, 0.002, None)
    ]
    assert report.cache_map == [CacheLine(5, 3, 1, ((0x10, 0x18),))]
    tables = {table.title: table.rows for table in report.tables}
    assert tables["Pipe"] == [["MTE2", 3, 14400, None, 80]]
    assert tables["Warp Stall Reasons"] == [["IBuf_Empty", 7], ["Others", 1]]
    assert (report.lines[0].executed, report.lines[0].cycles, report.instructions[0].core) == (9, None, "ALL")
    stalls = "Stall Sampling(All Samples)"
    assert report.lines[0].others == {"L2Cache Hit Rate": 50, stalls: 12.5, f"{stalls}: IBuf_Empty": 7}
    assert set(report.missing) == {"timeline"}


def test_the_order_of_blocks_does_not_matter(tmp_path):
    forwards = opened(tmp_path, container(device_blocks()))
    backwards = opened(tmp_path, container(dict(reversed(device_blocks().items()))))
    assert (forwards.counters, forwards.report) == (backwards.counters, backwards.report)


def test_the_simulators_blocks(tmp_path):
    trace = opened(tmp_path, SIMULATED)
    (line,), (row,) = trace.report.lines, trace.report.instructions
    assert (trace.timing, len(trace.events)) == ("simulator", 9)
    assert line[1:] == (3, files.CORE, 1, 360, None, None, ((0x110, 0x114),), {"GPR Count": 4})
    assert (row.name, row.detail, row.others) == ("VADD", "Dtype:F32", {"UB Read Conflict": 2})
    assert trace.sources.text(row.site) == "Add(z, x, y);"


def test_a_310p_has_one_combined_core(tmp_path):
    blocks = device_blocks()
    durations = {"head_name": ["Core Type", "Duration (μs)"], "row": [{"value": ["AiCore", "10.0"]}]}
    base = blocks[5] | {
        "soc": "Ascend310P3",
        "op_type": "AiCore",
        "block_detail": durations,
        "rated_freq": 1060,
    }
    diagram = blocks[8]["core_memory_map"][0] | {
        "core_no": "NA",
        "Cube": {"cycle": 9000, "total_cycles": 18000},
    }
    trace = opened(tmp_path, container({5: base, 8: {"core_memory_map": [diagram]}}))
    (core,) = trace.counters
    assert (trace.chip, trace.report.info.soc, trace.mhz, core.kind) == (None, "Ascend310P3", 1060, "mix")
    assert core.busy_us == pytest.approx({"CUBE": 5, "VECTOR": 2.5})


def test_a_950s_second_vector_core_and_an_unused_one(tmp_path):
    headings = ["Block ID", *(f"{core} Duration (μs)" for core in ("Cube0", "Vector0", "Vector1"))]
    durations = {"head_name": headings, "row": [{"value": ["0", "1", "2", "3"]}, {"value": ["1", "1", "2"]}]}
    base = {"soc": "Ascend950PR_9599", "op_type": "mix", "duration": 4, "mix_block_detail": durations}
    diagram = {"core_no": 0, "memory_unit": [{"memory_path": 43, "request": "NA", "bandwidth": "2.5"}]}
    trace = opened(tmp_path, container({5: base, 8: {"core_memory_map": [diagram]}}))
    assert len(trace.counters) == 5
    assert {core.core: core.gb_per_s for core in trace.counters if core.bytes} == {
        "block0.vector1": {"L0C_TO_UB": 2.5}
    }


def test_a_container_from_another_run_is_not_mixed_with_the_csvs(tmp_path):
    blocks = device_blocks()
    write(
        files.on_board(tmp_path) / "visualize_data.bin", container(blocks | {5: blocks[5] | {"duration": 99}})
    )
    with pytest.raises(ValueError, match="from different runs"):
        read_trace(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (container(device_blocks())[:-5], "truncated.*past the end"),
        (container(device_blocks()) + b"abc", "ends inside the block header"),
        (struct.pack("<QBBBB", 2**64 - 1, 5, 0, 90, 90) + b"{}", "past the end"),
        (block(5, b"{nonsense"), "base info block at byte 12 is damaged"),
        (block(13, {"multiple_rooflines": 3}), "roofline block.*multiple_rooflines"),
        (block(2, b'{"traceEvents":[{"ph"'), "trace is truncated"),
        (block(77, b"{}"), "no block that"),
        (b"\x7fELF" + bytes(range(99)), "damaged"),
    ],
)
def test_a_bad_container_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"visualize_data\.bin: .*{message}"):
        opened(tmp_path, content)


def opens_or_names_the_file(folder, content):
    try:
        outcome = opened(folder, content).duration >= 0
    except ValueError as error:
        outcome = "visualize_data.bin" in str(error)
    assert outcome


@settings(max_examples=300)
@given(st.sampled_from([SIMULATED, container(device_blocks())]), st.data())
def test_fuzzed_bytes(tmp_path_factory, content, data):
    damaged = bytearray(content)
    for at, byte in data.draw(
        st.lists(st.tuples(st.integers(0, len(content) - 1), st.integers(0, 255)), max_size=3)
    ):
        damaged[at] = byte
    size = data.draw(st.none() | st.integers(0, len(content)))
    opens_or_names_the_file(tmp_path_factory.mktemp("fuzz"), bytes(damaged[:size]))


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


ODD_VALUES = [
    None,
    "",
    "NA",
    "inf",
    "²",
    -1,
    0,
    1e-320,
    1e308,
    10**30,
    "9" * 5000,
    True,
    [],
    [[]],
    {},
    [None],
]


@pytest.mark.parametrize("blocks", [device_blocks(), {2: files.operator_trace(files.all_core_events())}])
@settings(max_examples=400)
@given(data=st.data())
def test_fuzzed_values(tmp_path_factory, blocks, data):
    *path, key = data.draw(st.sampled_from(list(places(blocks))))
    parent = damaged = copy.deepcopy(blocks)
    for step in path:
        parent = parent[step]
    parent[key] = data.draw(st.sampled_from(ODD_VALUES))
    opens_or_names_the_file(tmp_path_factory.mktemp("fuzz"), container(damaged))
