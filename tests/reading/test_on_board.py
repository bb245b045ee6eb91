import pytest

from msot_jupyter.profile import read
from tests.reading import files
from tests.reading.files import VECTOR_ROW, basic_info, metrics, write

CUBE_ROW = {"block_id": 0, "sub_block_id": "cube0", "aic_time(us)": 5.0, "aic_total_cycles": 9000}


def test_two_csvs_give_a_profile_and_say_what_collects_the_rest(tmp_path):
    profile = read(files.on_board(tmp_path))
    assert (profile.name, profile.timing, profile.duration_us, profile.chip) == (
        "add",
        "measured",
        12.5,
        None,
    )
    assert dict(zip(profile.pipes.unit, profile.pipes.utilization, strict=True)) == {
        "MTE2": 0.8,
        "VECTOR": 0.25,
    }
    missing = profile.run.trace.report.missing
    assert set(missing) == {"timeline", "roofline", "memory", "source", "cache"}
    assert "--aic-metrics=Roofline" in missing["roofline"]


def test_without_basic_info_the_duration_is_the_slowest_cores(tmp_path):
    trace = read(files.on_board(tmp_path) / "PipeUtilization.csv").run.trace
    assert (trace.duration_us, trace.mhz) == (10, files.MHZ)
    assert "OpBasicInfo.csv" in trace.notes[0]


@pytest.mark.parametrize(
    ("figures", "busy_us"),
    [
        ({}, 6),  # of the task's 12 whole microseconds
        ({"aiv_mte2_time(us)": 2.5, "aiv_mte2_ratio": 0.25}, 5),  # KernelScale: of the core's 10
        ({"aiv_vec_vf_ratio": 0.1}, 5),  # Ascend 950
    ],
)
def test_what_a_mix_operators_ratios_are_shares_of(tmp_path, figures, busy_us):
    write(tmp_path / "OpBasicInfo.csv", basic_info(op_type="mix"))
    write(
        tmp_path / "ArithmeticUtilization.csv",
        metrics(CUBE_ROW, VECTOR_ROW | {"aiv_vec_ratio": 0.5} | figures),
    )
    assert read(tmp_path).run.trace.counters[1].busy_us["VECTOR"] == busy_us


def test_a_mix_operators_rates_give_no_bytes_without_its_duration(tmp_path):
    rows = CUBE_ROW, VECTOR_ROW | {"aiv_ub_read_bw_vector(GB/s)": 2}
    core = read(write(tmp_path / "MemoryUB.csv", metrics(*rows))).run.trace.counters[1]
    assert (core.gb_per_s, core.bytes) == ({"UB_TO_VECTOR": 2}, {})


def test_310p_has_one_row_of_averages(tmp_path):
    write(
        tmp_path / "OpBasicInfo.csv",
        "Op Name,Op Type,Task Duration(us),Block Dim,Rated Freq,\nk,AiCore,9,16,1060,",
    )
    row = {"aic_time(us)": 8, "aic_total_cycles": 67840, "aic_vec_time(us)": 2, "aic_cube_time(us)": 4}
    write(tmp_path / "PipeUtilization.csv", metrics(row))
    write(tmp_path / "L2Cache.csv", metrics({"aic_l2_cache_hit_rate(%)": 75}))
    profile = read(tmp_path)
    (core,) = profile.run.trace.counters
    assert (core.core, core.busy_us, core.l2_hit_rate) == ("average", {"CUBE": 4, "VECTOR": 2}, 0.75)
    assert (profile.op_type, profile.run.trace.mhz) == ("mix", 1060)


def test_a_csv_as_a_spreadsheet_saves_it(tmp_path):
    clean = read(files.on_board(tmp_path / "clean")).run.trace
    for path in (tmp_path / "clean").iterdir():
        text = path.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n")
        write(tmp_path / "saved" / f"my {path.name.upper()}", "\ufeffResults\r\n" + text)
    saved = read(tmp_path / "saved").run.trace
    assert (saved.name, saved.duration, saved.counters) == (clean.name, clean.duration, clean.counters)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Memory.csv", "", "empty"),
        ("Memory.csv", "a,b\n1,2\n", "no header row"),
        ("Memory.csv", metrics(VECTOR_ROW).splitlines()[0], "no rows"),
        ("Memory.csv", metrics(VECTOR_ROW)[:-9], "line 2: the row has 3 cells"),
        ("Memory.csv", metrics(VECTOR_ROW, VECTOR_ROW), "line 3: block 0's vector0 has a row already"),
        ("Memory.csv", metrics(VECTOR_ROW | {"aiv_time(us)": "fast"}), "line 2: .*not a number"),
        ("OpBasicInfo.csv", basic_info() + basic_info().splitlines()[1], "lists 2 operators"),
    ],
)
def test_a_bad_csv_is_named_and_never_passed_over(tmp_path, name, text, message):
    write(files.on_board(tmp_path) / name, text)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path)


def test_simulator_csvs_fill_the_source_figures(tmp_path):
    folder = tmp_path / "simulator" / files.CORE
    write(tmp_path / "simulator" / "trace.json", files.operator_trace(files.all_core_events()))
    write(
        folder / f"{files.CORE}_code_exe.csv",
        "code,call_count,cycles,running_time(us)\nC:/a.cpp:0,3,900,0.5\n",
    )
    header = "instr,addr,pipe,call_count,cycles,running_time(us),detail\n"
    write(folder / f"{files.CORE}_instr_exe.csv", header + 'VADD,272,VECTOR,1,360,0.000000,"a:1,b:2"\n')
    trace = read(tmp_path).run.trace
    (line,), (row,) = trace.report.lines, trace.report.instructions
    assert (trace.sources.files[line.file].name, *line[1:6]) == ("C:/a.cpp", 0, files.CORE, 3, 900, 0.5)
    assert row[:9] == (0x110, "VADD", "VECTOR", files.CORE, 1, 360, None, None, "a:1,b:2")
    assert trace.sources.sites[row.site].line == 3


def test_an_empty_timeline_does_not_hide_the_counters(tmp_path):
    write(files.on_board(tmp_path) / "trace.json", files.operator_trace([]))
    trace = read(tmp_path).run.trace
    assert (trace.events, len(trace.counters), "timeline" in trace.report.missing) == (None, 1, True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("OpBasicInfo.csv", basic_info().replace("12.500000", "NA"), "neither Task Duration"),
        ("Memory.csv", metrics(VECTOR_ROW | {"sub_block_id": "vec"}), "line 2: sub_block_id is 'vec'"),
        ("core0_code_exe.csv", "code,call_count,cycles,running_time(us)\n", "without `-g`"),
        ("core0_code_exe.csv", "code,call_count,cycles,running_time(us)\nTotal,1,2,3", "not path:line"),
        ("Pipe_statistic.csv", "Pipe,Duration(us),Cycle,Size(B),Ops\nTotal,1,2,-,-\nTotal,2,4,-,-", "line 3"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(tmp_path / name, text))
