"""A file that is edited and reloaded, as a generated project's notebook asks."""

import os
from pathlib import Path

import pytest

MODULE = """\
from msot_jupyter import *
{above}
@kernel
def copy(x, z):
    tile = Tensor("UB")
    for i in each_tile(8):
        tile.load(x[i])
        {work}
        z[i].load(tile)
"""
RUN = 'result = {}.copy[1](*(Tensor("GM", "FP16", [8, 4096], "ND") for _ in range(2)))'


@pytest.mark.parametrize("above", ["", "# a new line\n"], ids=["in_place", "moved"])
def test_views_and_findings_follow_the_edit(shell, cell, monkeypatch, tmp_path, above):
    monkeypatch.syspath_prepend(tmp_path)
    name = f"edited_{len(above)}"
    file = Path(f"{name}.py")
    file.write_text(MODULE.format(above="", work="vexp(tile, tile)()"))
    cell(f"%load_ext autoreload\n%autoreload 1\n%aimport {name}\nfrom msot_jupyter import Tensor")
    cell(RUN.format(name))
    before = shell.user_ns["result"]

    file.write_text(MODULE.format(above=above, work="vabs(tile, tile)(); vrelu(tile, tile)"))
    os.utime(file, (0, file.stat().st_mtime + 2))
    cell(RUN.format(name))
    after, line = shell.user_ns["result"], 8 + len(above.splitlines())
    assert after.events.query("name == 'VABS'").line.unique().tolist() == [line]
    assert "vrelu" in after.source().still()
    assert after.debug().step().description.endswith("vrelu(tile, tile)")
    assert f"`tile` (line {line - 3}" in after.suggestions()[0].text
    assert after.check().line.tolist() == [line]
    assert before.debug().step().description.endswith("vexp(tile, tile)()")
