"""Tables of launches, written as msprof and torch_npu write them."""

import csv
from math import ceil

_TORCH_HEADINGS = {
    "Op Name": "Name",
    "OP Type": "Type",
    "Task Type": "Accelerator Core",
    "Task Start Time(us)": "Start Time(us)",
    "Task Duration(us)": "Duration(us)",
}
EPOCH_NS = 1_736_413_971_558_972_912
LEVEL_0 = ("Op Name", "Task Start Time(us)", "Task Duration(us)")


def launch(duration, op_type="Add", shape="1024,1024", inputs=2, *, blocks=40, mhz=1800, cores=40, **columns):
    """An elementwise kernel on the vector cores, which are busy for 80% of its time."""
    time = 0.8 * duration
    return {
        "Op Name": f"aclnn{op_type}",
        "OP Type": op_type,
        "Task Type": "AI_VECTOR_CORE",
        "Task Start Time(us)": None,
        "Task Duration(us)": f"{duration:.3f}",
        "Block Num": blocks,
        "Input Shapes": f'"{";".join([shape] * inputs)}"',
        "Input Data Types": ";".join(["FLOAT16"] * inputs),
        "Input Formats": ";".join(["ND"] * inputs),
        "Output Shapes": f'"{shape}"',
        "Output Data Types": "FLOAT16",
        "Output Formats": "ND",
        "aicore_time(us)": 0.0,
        "aic_total_cycles": 0,
        "aic_mac_time(us)": 0.0,
        "aiv_time(us)": round(time, 3),
        "aiv_total_cycles": round(time * mhz * blocks / ceil(blocks / cores)),
        "aiv_vec_time(us)": round(time / 4, 3),
        "aiv_mte2_time(us)": round(time * 0.9, 3),
    } | columns


def task(duration, name, task_type):
    """A launch that the AI Cores did not run."""
    return {"Op Name": name, "OP Type": name, "Task Type": task_type, "Task Duration(us)": duration}


def only(row, headings):
    return {heading: value if heading in headings else "N/A" for heading, value in row.items()}


def write(path, rows, *, first=0, **dialect):
    """Row i starts 1,000.001 µs after the one before. kernel_details gets torch_npu's headings."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    renamed = _TORCH_HEADINGS if path.name.startswith("kernel_details") else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, **dialect)
        writer.writerow(renamed.get(heading, heading) for heading in headings)
        for at, row in enumerate(rows, first):
            whole, part = divmod(EPOCH_NS + at * 1_000_001, 1000)
            timed = row | {"Task Start Time(us)": f"{whole}.{part:03}\t"}
            writer.writerow(timed.get(heading, "N/A") for heading in headings)
    return path


def msprof_folder(folder, rows, stamp="20250101120000"):
    """With the timeline, which spans the host's time."""
    output = folder / "mindstudio_profiler_output"
    write(output / f"op_summary_{stamp}.csv", rows)
    host = '[{"ph": "X", "name": "setup", "pid": 1, "tid": 1, "ts": 0, "dur": 90000}]'
    (output / f"msprof_{stamp}.json").write_text(host)
    return folder


def torch_folder(folder, rows, rank=None):
    """It holds msprof's folder of the same launches."""
    write(folder / "ASCEND_PROFILER_OUTPUT/kernel_details.csv", rows)
    msprof_folder(folder / "PROF_000001_x", rows)
    (folder / f"profiler_info{'' if rank is None else f'_{rank}'}.json").write_text("{}")
    return folder
