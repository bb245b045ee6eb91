"""The debugger on Ascend C."""

from pathlib import Path

import numpy as np
import pytest

from msot_jupyter import DeadlockError, ModelError, Tensor, ascendc

ADD = (Path(__file__).parent / "add.asc").read_text()
X = np.arange(2048, dtype=np.float32)


def line_of(text, source=ADD):
    return next(at for at, line in enumerate(source.splitlines(), 1) if text in line)


def debugged(source=ADD, x=X, **options):
    z = np.zeros_like(x)
    return ascendc.compile(source).add_custom[2](x, 2 * x, z, x.size, **options).debug(), z


@pytest.mark.parametrize("timing", ["device", "mskpp"])
def test_steps_follow_one_cores_lines_and_go_back(timing):
    debugger, _ = debugged(timing=timing)
    debugger.break_at(line_of("DataCopy(xLocal"))
    first = debugger.resume()
    stops = [debugger.step() for _ in range(20)]
    assert {stop.core for stop in stops} == {first.core}
    wanted = [
        line_of(text)
        for text in ("DataCopy(yLocal", "inX.EnQue", "Add(sum", "DataCopy(zGm", "DataCopy(xLocal")
    ]
    assert [stop.line for stop in stops if stop.line in wanted][:5] == wanted
    assert [debugger.step_back().row for _ in stops] == [stop.row for stop in [first, *stops][-2::-1]]
    assert any(stop.description.startswith("EnQue starts") for stop in stops)
    assert "clear" not in set(debugger.flags.state)
    debugger.step_out()
    assert debugger.backtrace[0].function == "Compute"


def test_tensors_have_the_users_names_and_their_own_buffers():
    debugger, z = debugged()
    debugger.focus("AIV1")
    debugger.break_at(line_of("Add(sum"))
    debugger.resume()
    assert np.isnan(debugger.values("sum")).all()
    assert "Add starts on AIV1" in debugger.resume().description
    assert debugger.stop.detail == "pass 2 of 4"
    tile = X[1280:1536]
    assert list(debugger.operands) == ["a", "b", "sum (output)"]
    for step in (lambda: None, debugger.step_back):  # before its first use in this pass too
        step()
        assert (debugger.values("a") == tile).all()
        assert (debugger.values("b") == 2 * tile).all()
    debugger.resume()
    debugger.finish()
    assert (debugger.values("sum") == 3 * tile).all()
    assert debugger.values("zGm")[[1024, 1280]].tolist() == [3072, 0]
    debugger.clear()
    debugger.resume()
    assert (debugger.values("z") == z).all()
    debugger.restart()
    assert not debugger.values("z").any()


def test_scalar_stores_library_calls_and_races_give_what_the_launch_computed():
    body = """
        Abs(sum, a, 0);
        sum.SetValue(1 << 20, 1.0f);
        Sigmoid(sum, a, TILE);
        for (int i = 0; i < 9; i++) sum.SetValue(3 * i, b.GetValue(i) + 0.5f);
        Add(sum[64], sum, a, 64, 2, {1, 1, 1, 8, 8, 8});
        zGm.SetValue(length - 1, 7.0f);"""
    source = ADD.replace("Add(sum, a, b, TILE);", body)
    debugger, z = debugged(source, X / 512)
    debugger.break_at(line_of("Add(sum[64]", source))
    debugger.resume()
    assert debugger.values("sum")[3] == debugger.values("b")[1] + 0.5
    debugger.clear()
    debugger.resume()
    assert debugger.values("z").tobytes() == z.tobytes()


def test_it_runs_to_the_line_that_makes_an_infinity():
    x = X.copy()
    x[1300] = 1.5e38
    debugger, _ = debugged(x=x)
    stop = debugger.run_to_nan()
    assert (stop.line, stop.core) == (line_of("Add(sum"), "AIV1")
    assert "inf at [20]" in stop.detail


def test_it_opens_at_a_deadlock_and_steps_back_from_there():
    source = ADD.replace("outZ.EnQue(sum);", "WaitFlag<HardEvent::MTE2_V>(3); outZ.EnQue(sum);")
    with pytest.raises(DeadlockError) as error:
        debugged(source)
    debugger = error.value.profile.debug()
    assert (debugger.stop.reason, debugger.stop.line) == ("deadlock", line_of("WaitFlag", source))
    assert debugger.values("sum")[1] == 3
    assert debugger.step_back().line == line_of("Add(sum")
    assert np.isnan(debugger.values("sum")).all()


def test_a_timed_launch_steps_without_values():
    tensors = [Tensor("GM", "FP32", [2048], "ND") for _ in range(3)]
    debugger = ascendc.compile(ADD).add_custom[2](*tensors, 2048).debug()
    assert debugger.step().line
    assert not debugger.tensors
    with pytest.raises(ModelError, match="kept no values"):
        debugger.values("a")
