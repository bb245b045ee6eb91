"""Why an instruction started when it did, also in a part of a run."""

import numpy as np

from msot_jupyter.analysis.causes import explain, launch_end
from msot_jupyter.analysis.lanes import lay_out
from msot_jupyter.analysis.scope import on_core, within
from msot_jupyter.trace import Range, Site, SourceFile, Sources
from tests.analysis.synthetic import LOAD, SET, VADD, WAIT, run_of, serial_add


def said(run, row):
    causes = explain(run, np.array([row]))
    return "".join(causes.wordings[0]).format(causes.waited[0]), causes.blame[0]


def test_a_range_names_the_earlier_range_that_it_waited_for():
    files = [SourceFile("Cell In[2]", []), SourceFile("Cell In[3]", [])]
    sources = Sources(files, [Site(0, 5), Site(1, 2), Site(1, 3)])
    run = serial_add(sites=[0, 0, 1, 2], sources=sources, ranges=[Range("compute", "", 0, 200, 400, 2, 4)])
    part = within(run, "compute")
    assert said(part, 0) == ("Waited 200 for the load at line 5 of Cell In[2] on AIV0 · MTE2.", -1)
    assert said(part, 1) == ("Waited 250 for line 2's VADD on AIV0 · VECTOR.", 0)
    assert [said(part, at)[0] for at in (0, 1)] == [said(run, at)[0] for at in (2, 3)]


def test_a_wait_for_another_core_is_not_the_launch():
    slices = [(0, LOAD, 100, 500), (0, SET, 500, 501), (1, WAIT, 501, 502), (1, VADD, 502, 600)]
    core = on_core(run_of(slices, causes=[-1, 0, 1, 2]), "AIV1")
    assert launch_end(core) == 100
    assert lay_out(core).start.tolist() == [100, 502]
    assert said(core, 1) == ("Waited 402 for the load on AIV0 · MTE2, through the flag set there.", -1)
