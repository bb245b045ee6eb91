"""Small files in the forms that `msprof op` writes, with made-up figures."""

import json
import struct

import numpy as np

MHZ = 1800
CORE = "core0.veccore0"


def us(cycles):
    return float(np.float32(cycles / MHZ))


def block(kind, content, path=None):
    payload = content if isinstance(content, bytes) else json.dumps(content).encode()
    padding = -len(payload) % 4
    name = b"" if path is None else path.encode().ljust(4096, b"\0")
    return (
        struct.pack("<QBBBB", len(payload) + padding, kind, padding, 0x5A, 0x5A)
        + name
        + payload
        + bytes(padding)
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def operator_trace(events):
    return {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 2, "traceEvents": events}


def instruction(name, unit, start, end, *, core=CORE, address=0x100, detail="", code="", **args):
    args |= {"pc_addr": hex(address), "detail": detail, "code": code}
    return {
        "ph": "X",
        "name": name,
        "pid": core,
        "tid": unit,
        "ts": us(start),
        "dur": us(end - start),
        "args": args,
    }


def flag(name, unit, start, end, link, *, core=CORE, detail="PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:3,"):
    begin = instruction(name, unit, start, end, core=core, address=0x200, detail=detail) | {
        "ph": "B",
        "id": link,
    }
    del begin["dur"]
    return [begin, begin | {"ph": "E", "ts": us(end), "args": {}}]


def all_core_events():
    """Two loads that overlap, a flag, an add inside a user range, and a flag between cores."""
    load = {"detail": "Src:OUT,Dst:UB,XD:X1=0", "code": "copy.h:5\nadd.cpp:2", "process_bytes": "4096"}
    counter = {"ph": "C", "pid": "MTE Throughput", "tid": 0, "name": "GM_TO_UB"}
    arrow = {"name": "flow", "id": f"{CORE}_0", "cat": "MTE2ToVECTOR", "pid": CORE}
    return [
        {"ph": "M", "name": "process_sort_index", "pid": CORE, "tid": "NA", "args": {"sort_index": 2}},
        {"ph": "M", "name": "thread_sort_index", "pid": CORE, "tid": "FIXP", "args": {"sort_index": 5}},
        instruction("VADD", "VECTOR", 2801, 3161, address=0x110, detail="Dtype:F32", code="add.cpp:3"),
        instruction("MOV_SRC_TO_DST_ALIGN", "MTE2", 1800, 2400, **load),
        instruction("MOV_SRC_TO_DST_ALIGN", "MTE2", 2100, 2700, **load),
        instruction("cache_time", "VECTOR", 2790, 2801, address=0x110) | {"group_id": "VADD1"},
        instruction("MMAD", "CUBE", 1900, 2080, core="core0.cubecore0", address=0x300),
        {
            "ph": "X",
            "name": "0x1",
            "pid": CORE,
            "tid": "USERMARK",
            "ts": us(2700),
            "dur": us(900),
            "args": {},
        },
        *flag("SET_FLAG", "MTE2", 2701, 2702, f"{CORE}_0"),
        *flag("WAIT_FLAG", "VECTOR", 1800, 2703, f"{CORE}_0"),
        arrow | {"ph": "s", "tid": "MTE2", "ts": us(2702)},
        arrow | {"ph": "t", "tid": "VECTOR", "ts": us(2703)},
        *flag("SET_INTRA_BLOCK", "FIXP", 2083, 2084, "intra_0", core="core0.cubecore0", detail="sync_id:1"),
        *flag("WAIT_INTRA_BLOCK", "MTE3", 1850, 2085, "intra_0", detail="sync_id:1"),
        counter | {"ts": 1, "args": {"throughput(MB/s)": 7812.5}},
        counter | {"ts": 2, "args": {"throughput(MB/s)": 0}},
    ]


def source_blocks():
    cores = ["core0.cubecore0", CORE]
    line = {
        "Line": 3,
        "Address Range": [["0x110", "0x114"]],
        "Instructions Executed": [0, 1],
        "Cycles": [0, 360],
    }
    line |= {"GPR Count": [0, 4], "Process Bytes": [-1, -1]}
    add = {
        "Address": "0x110",
        "Pipe": "VECTOR",
        "Source": "VADD Dtype:F32",
        "AscendC Inner Code": "add.cpp:3",
    }
    add |= {
        "Instructions Executed": [0, 1],
        "Cycles": [0, 360],
        "UB Read Conflict": [-1, 2],
        "CcuCycles": [0, 9],
    }
    hidden = {"Instructions": {"CcuCycles": 0, "Cycles": 1}}
    return b"".join(
        [
            block(3, {"Cores": cores, "Files": [{"Source": "add.cpp", "Lines": [line]}]}),
            block(1, b"// \x0c\r\nCopyIn();\r\n  Add(z, x, y);\r\n", "add.cpp"),
            block(4, {"Cores": cores, "Instructions Dtype": hidden, "Instructions": [add]}),
        ]
    )


def basic_info(name="add", op_type="vector", duration=12.5):
    return (
        "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq,\n"
        f"{name},{op_type},{duration:f},1,NA,0,77,N/A,{MHZ},\n"
    )


def metrics(*rows):
    """A CSV of rows given as dicts. A column that a row lacks is NA."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    lines = [header, *([row.get(name, "NA") for name in header] for row in rows)]
    return "".join(",".join(map(str, line)) + ",\n" for line in lines)


VECTOR_ROW = {
    "block_id": 0,
    "sub_block_id": "vector0",
    "aiv_time(us)": "10.000000",
    "aiv_total_cycles": 10 * MHZ,
}
PIPE_FIGURES = {
    "aiv_vec_time(us)": "2.500000",
    "aiv_mte2_time(us)": "8.000000",
    "aiv_icache_miss_rate": "0.0",
}


def on_board(folder, name="add", stamp=""):
    write(folder / f"OpBasicInfo{stamp}.csv", basic_info(name))
    write(folder / f"PipeUtilization{stamp}.csv", metrics(VECTOR_ROW | PIPE_FIGURES))
    return folder


def device_blocks():
    """Every JSON block of an on-board run of one vector block, by type."""
    durations = {
        "head_name": ["Block ID", "Core Type", "Duration (μs)"],
        "row": [{"value": ["0", "vector", "10.0"]}],
    }
    base = {"name": "add", "soc": "Ascend910B3", "op_type": "vector", "duration": 12.5, "block_dim": "1"}
    active = {"block_id": "0", "block_type": "vector", "name": "Vector All Active"}
    arrow = {"memory_path": 12, "request": "800", "bandwidth": "9.536743", "peak_ratio": "4.5", "display": 1}
    diagram = {"core_no": "0", "advice": ["slow", "slow"], "memory_unit": [arrow]}
    diagram |= {
        "Vector": {"cycle": 4500, "total_cycles": 18000},
        "L2cache": {"hit": "1", "total_request": "4"},
    }
    pipe = {
        "table_name": "Pipe",
        "header_name": ["", "instructions", "cycle", "wait cycles", "active rate(%)"],
    }
    pipe["row"] = [{"name": "MTE2", "value": ["3", "14400", "NA", "80.0"]}]
    sub_core = {"subcore_type": "vector", "subcore_id": "0", "cycles": "18000", "throughput": "102400"}
    roof = {"bw_name": "MTE2", "bw": 8.0, "computility_name": "Vec_FP32(100.000000%)", "computility": 4.6}
    roofs = [roof | {"point": [0.25, 0.002], "ratio": "NA"}, roof | {"point": [None, 0.002], "ratio": "NA"}]
    accesses = {
        "Hit": {"Value": [3, 0.75], "Address Range": [["0x10", "0x18"]]},
        "Miss": {"Value": [1, 0.25]},
    }
    stalled = {"Percent": 12.5, "Details": {"IBuf_Empty": 7}}
    line = {
        "Line": 2,
        "Instructions Executed": 9,
        "L2Cache Hit Rate": "50.0",
        "Stall Sampling(All Samples)": stalled,
    }
    return {
        5: base | {"advice": [], "block_detail": durations},
        6: {"advice": [], "subblock_detail": [active | {"unit": 3, "value": 25.0, "origin_value": 4500.0}]},
        7: {"advice": [], "subblock_detail": [active | {"unit": 1, "value": "40"}]},
        8: {"core_memory_map": [diagram]},
        9: {"table_per_block": [{"block_id": "0", "advice": [], "table_detail": [pipe]}]},
        12: {"advice": "\t1) uneven\n", "op_detail": [{"core_id": 0, "core_detail": [sub_core]}]},
        13: {
            "advice": "memory bound",
            "multiple_rooflines": [{"title": "Pipeline(Vector)", "rooflines": roofs}],
        },
        14: {"Cacheline Records": [{"Cacheline Id": 5} | accesses]},
        15: {"top_stall_reason_table": {"IBuf_Empty": 7, "Others": 1}},
        3: {"Cores": ["ALL"], "Files": [{"Source": "add.cpp", "Lines": [line]}]},
        4: {
            "Cores": ["ALL"],
            "Instructions": [{"Address": "0x10", "Pipe": "MTE2", "Instructions Executed": [9]}],
        },
    }


def container(blocks):
    return b"".join(block(kind, content) for kind, content in blocks.items())
