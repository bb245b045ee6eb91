"""A measured kernel with more blocks than the chip has cores."""

import pytest

from msot_jupyter import read

COLUMNS = "aic_time(us),aic_cube_time(us),aiv_time(us),aiv_vec_time(us),aiv_mte2_time(us),GM_to_UB_datas(KB)"
ROWS = {"cube0": "4,0.2,NA,NA,NA,NA", "vector0": "NA,NA,4,3.6,1,8", "vector1": "NA,NA,4,3.6,1,8"}


def measured(folder, op_type, blocks, task_us, mhz=1800):
    info = f"Op Name,Op Type,Task Duration(us),Block Dim,Rated Freq\nk,{op_type},{task_us},{blocks},{mhz}\n"
    (folder / "OpBasicInfo.csv").write_text(info)
    cores = list(ROWS) if op_type == "mix" else ["vector0"]
    rows = [f"{block},{core},{ROWS[core]}" for block in range(blocks) for core in cores]
    (folder / "PipeUtilization.csv").write_text("\n".join([f"block_id,sub_block_id,{COLUMNS}", *rows]))
    return read(folder)


@pytest.mark.parametrize(
    ("op_type", "blocks", "task_us", "cores"),
    [
        ("vector", 240, 26, 40),
        ("vector", 240, 21, 48),
        ("vector", 48, 5, 48),
        ("vector", 48, 9, 40),
        ("vector", 64, 5, 64),
        ("mix", 2400, 405, 72),
    ],
)
def test_blocks_add_up_on_the_cores_that_ran_them(tmp_path, op_type, blocks, task_us, cores):
    profile = measured(tmp_path, op_type, blocks, task_us)
    assert profile.verdict.startswith("compute bound: VECTOR is busy for 90%")
    assert (profile.op_type, profile.pipes.core.nunique()) == (op_type, cores)
    vector_blocks = blocks * (2 if op_type == "mix" else 1)
    assert profile.pipes.query("unit == 'VECTOR'").busy_us.sum() == pytest.approx(3.6 * vector_blocks)
    assert profile.memory().table.set_index("path").bytes["GM_TO_UB"] == 8192 * vector_blocks
    assert ("blocks took turns" in repr(profile)) == (vector_blocks > cores)
