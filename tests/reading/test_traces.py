import codecs
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msot_jupyter.formats.chrome import stream
from msot_jupyter.formats.read import read_trace
from msot_jupyter.profile import read
from tests.reading import files
from tests.reading.files import CORE, MHZ, write


def joined(profile):
    names = profile.events.name
    return [(names[source], names[target]) for source, target in profile.run.trace.events.flows]


def whole(name, start, length, **more):
    return {"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": start, "dur": length} | more


@pytest.fixture
def simulated(tmp_path):
    return read(write(tmp_path / "simulator" / "trace.json", files.operator_trace(files.all_core_events())))


def test_all_core_trace(simulated):
    trace = simulated.run.trace
    assert (trace.timing, trace.mhz, list(trace.cores)) == ("simulator", MHZ, ["core0.cubecore0", CORE])
    assert len(simulated.events) == 9
    assert simulated.events.start_us.is_monotonic_increasing
    assert simulated.duration_us == pytest.approx(1)
    assert sorted(joined(simulated)) == [("SET_FLAG", "WAIT_FLAG"), ("SET_INTRA_BLOCK", "WAIT_INTRA_BLOCK")]
    assert sorted(trace.events.flag_id)[-3:] == [-1, 3, 3]


def test_busy_time_is_a_union_without_waits(simulated):
    pipes = simulated.pipes.set_index(["core", "unit"]).cycles
    assert (pipes[CORE, "MTE2"], pipes[CORE, "VECTOR"]) == (900, 360)


def test_a_transfer_has_its_path_size_operands_and_call_stack(simulated):
    trace = simulated.run.trace
    events, row = trace.events, list(simulated.events.name).index("MOV_SRC_TO_DST_ALIGN")
    kind = events.kinds[events.kind[row]]
    assert (kind.path, kind.bytes, events.address[row]) == ("GM_TO_UB", 4096, 0x100)
    assert events.detail(row) == "Src:OUT,Dst:UB,XD:X1=0"
    stack = [
        (trace.sources.files[site.file].name, site.line) for site in trace.sources.stack(events.site[row])
    ]
    assert stack == [("copy.h", 5), ("add.cpp", 2)]


def test_user_ranges_and_counters(simulated):
    (marked,) = simulated.ranges.itertuples()
    assert (marked.name, marked.core, marked.start_us, marked.end_us) == ("0x1", CORE, 0.5, pytest.approx(1))
    assert "VADD" in set(simulated.within("0x1").events.name)
    times, values, unit = simulated.run.trace.series["GM_TO_UB"]
    assert (times.tolist(), values.tolist(), unit) == ([0, 1], [7812.5, 0], "MB/s")


def test_per_core_traces_take_their_lanes_from_the_names(tmp_path):
    lanes = {
        (20, 1): "SCALARLDST_1",
        (60, 1): "MTE2_1",
        (60, 2): "MTE2_2",
        (30, 1): "VECTOR_1",
        (0, 1): "RVECEX_1",
    }
    events = [
        {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}
        for (pid, tid), name in lanes.items()
    ]
    detail = "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,"
    names = ["LD", "MOV_OUT_TO_UB", "set_event", "wait_event", "RV_VADD"]
    for at, ((pid, tid), name) in enumerate(zip(lanes, names, strict=True)):
        events.append(files.instruction(name, tid, at, at + 1, core=pid, detail=detail * ("event" in name)))
    for core in ("core10", "core2"):
        write(tmp_path / "simulator" / core / "trace.json", files.operator_trace(events))
    profile = read(tmp_path)
    assert list(profile.run.trace.cores) == ["core2", "core10"]
    assert list(profile.on_core("core10").events.unit) == ["SCALAR", "MTE2", "MTE2", "VECTOR", "RVECEX"]
    assert joined(profile) == [("set_event", "wait_event")] * 2
    flow_cores = profile.run.trace.events.core[profile.run.trace.events.flows]
    assert sorted(flow_cores.tolist()) == [[0, 0], [1, 1]]


def test_the_all_core_trace_is_not_counted_again_with_each_cores(tmp_path):
    trace = files.operator_trace(files.all_core_events())
    write(tmp_path / "simulator" / "trace.json", trace)
    write(tmp_path / "simulator" / CORE / "trace.json", trace)
    write(tmp_path / "simulator" / "visualize_data.bin", files.block(2, trace))
    assert len(read(tmp_path).events) == 9


def test_an_on_board_timeline_joins_the_counters(tmp_path):
    files.on_board(tmp_path)
    write(tmp_path / "trace.json", files.operator_trace([whole("0", 5, 9, pid="AIV BLOCK", tid="Warp 3")]))
    profile = read(tmp_path)
    assert (profile.timing, profile.duration_us, list(profile.events.unit)) == ("measured", 12.5, ["Warp 3"])


def test_any_chrome_trace_opens_as_plain_lanes(tmp_path):
    events = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python"}},
        *(
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": "worker"}}
            for tid in (1, 2)
        ),
        {"ph": "B", "name": "outer", "pid": 1, "tid": 1, "ts": 10, "args": {"code": 404, "list": [{}, {}]}},
        {"ph": "B", "name": "WAIT_FLAG", "pid": 1, "tid": 1, "ts": 11},
        {"ph": "E", "pid": 1, "tid": 1, "ts": 12},
        {"ph": "E", "pid": 1, "tid": 1, "ts": 20},
        {"ph": "i", "name": "tick", "pid": 1, "tid": 2, "ts": 13},
        whole("kernel", 30, 5, pid=2, tid=7),
        {"ph": "s", "id": 1, "pid": 1, "tid": 1, "ts": 15},
        {"ph": "f", "id": 1, "pid": 2, "tid": 7, "ts": 29},
        {"ph": "C", "name": "memory", "pid": 1, "ts": 12, "args": {"used": "3", "label": "x"}},
    ]
    profile = read(write(tmp_path / "any.json", events))
    assert profile.events[["core", "unit", "name", "start_us", "end_us"]].to_numpy().tolist() == [
        ["python", "worker (1)", "outer", 0, 10],
        ["python", "worker (1)", "WAIT_FLAG", 1, 2],
        ["python", "worker (2)", "tick", 3, 3],
        ["2", "7", "kernel", 20, 25],
    ]
    trace = profile.run.trace
    assert (profile.name, trace.timing, joined(profile)) == ("any", "foreign", [("outer", "kernel")])
    assert json.loads(trace.events.detail(0)) == {"code": 404, "list": [{}, {}]}
    assert trace.series["memory used"].values.tolist() == [3]


@pytest.mark.parametrize("quote", ['"', ""])
def test_epoch_times_keep_their_nanoseconds(tmp_path, quote):
    text = json.dumps([whole("a", "FIRST", "0.002"), whole("b", "SECOND", 0.001)])
    for name, time in (("FIRST", "1736408883688177.930"), ("SECOND", "1736408883688177.933")):
        text = text.replace(f'"{name}"', f"{quote}{time}{quote}")
    profile = read(write(tmp_path / "t.json", text))
    assert list(profile.events.end_us) == pytest.approx([0.002, 0.004], abs=1e-9)
    assert "1736408883688177.93 µs" in profile.run.trace.notes[-1]


def test_unmatched_begins_and_ends_are_reported(tmp_path):
    events = [whole("a", 0, 9), whole("open", 2, None, ph="B"), whole("stray", 1, None, ph="E", tid=2)]
    profile = read(write(tmp_path / "t.json", json.dumps(events)[:-1] + ",\n"))
    assert list(profile.events.end_us) == [9, 9]
    notes = " ".join(profile.run.trace.notes)
    assert all(words in notes for words in ("no closing bracket", "never end", "no beginning"))


NASTY = st.text(st.sampled_from('{}[]",\\: a\né'), max_size=8)
VALUES = st.recursive(
    NASTY, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NASTY, inner, max_size=3)
)


@given(
    st.lists(st.tuples(NASTY, VALUES), min_size=1, max_size=8), st.integers(4, 99), st.sampled_from([None, 1])
)
def test_the_result_does_not_depend_on_where_the_file_is_cut(tmp_path_factory, slices, chunk, indent):
    events = [whole(name, at, 1, args={"value": value}) for at, (name, value) in enumerate(slices)]
    text = json.dumps(
        {"before": ["]"], "traceEvents": events, "after": [{}]}, indent=indent, ensure_ascii=False
    )
    path = write(tmp_path_factory.mktemp("cut") / "t.json", codecs.BOM_UTF8 + text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "_CHUNK_BYTES", chunk)
        found = read_trace(path).events
    assert [
        (found.kinds[kind].name, json.loads(found.detail(row))["value"])
        for row, kind in enumerate(found.kind)
    ] == slices
    assert np.array_equal(found.start, range(len(slices)))


def test_a_trace_cut_anywhere_is_refused(tmp_path):
    text = json.dumps(files.operator_trace(files.all_core_events()[:4]))
    for size in range(text.index("[") + 1, len(text)):
        with pytest.raises(ValueError, match=r"trace\.json: the trace is truncated"):
            read_trace(write(tmp_path / "trace.json", text[:size]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ({"cells": []}, 'no "traceEvents"'),
        ({"traceEvents": []}, "holds no slices"),
        ([1, 2], "event 1: Expected `object`"),
        ([whole("a", 0, 1), whole("b", "soon", 1)], '"ts" of event 2'),
        ([whole("a", 0, 1), whole("b", None, 1)], 'event 2 has no usable time, "ts"'),
        ([whole("a", 0, "nan")], 'no usable length, "dur"'),
        ([{"name": "a"}], 'event 1 has no "ph"'),
        ('[{"ph": X}]', "malformed.*near byte 8"),
        ('[{"ph":"X","ts":0}] []', "not valid JSON"),
        ('[{"ph":"X","args":' + "[" * 200, "nested deeper than the limit"),
        ("[]".encode("utf-16"), "not UTF-8"),
        (b'[{"ph":"X","ts":0,"name":"\xe9"}]', "not UTF-8"),
    ],
)
def test_a_bad_trace_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"bad\.json: .*{message}"):
        read(write(tmp_path / "bad.json", content))


@pytest.mark.parametrize("limit", ["MAX_TRACE_BYTES", "MAX_PIECE_BYTES"])
def test_size_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 64)
    monkeypatch.setattr(stream, limit, 100)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(write(tmp_path / "t.json", [whole("a" * 999, 0, 1)]))
