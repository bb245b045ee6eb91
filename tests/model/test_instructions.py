import csv
import inspect

import pytest

import msot_jupyter
from msot_jupyter import (
    Chip,
    ModelError,
    Tensor,
    mmad,
    mskpp,
    pipe_barrier,
    set_flag,
    vadd,
    vcadd,
    vconv,
    vexp,
)
from msot_jupyter.ir.forms import RAW
from msot_jupyter.ir.instructions import INSTRUCTIONS
from tests.models import ready, timed

OPTIONS = {"reduce_num": 1, "broadcast_num": 1, "reserve_num": 8, "rounding": "rint"}


def issue(name, dtype, out_dtype, size, **options):
    function, x = getattr(msot_jupyter, name), ready("UB", *size, dtype=dtype)
    parameters = inspect.signature(function).parameters
    given = OPTIONS | {"dtype": out_dtype, "fill_shape": size, "if_mix": dtype != out_dtype} | options
    tensors = {"x": x, "y": x, "z": Tensor("UB")} if "z" in parameters else {"x": x, "y": Tensor("UB")}
    return function(**tensors, **{key: value for key, value in given.items() if key in parameters})()[0]


@pytest.mark.parametrize("name", [name for name, row in INSTRUCTIONS.items() if row.form is not RAW])
def test_every_instruction_runs_on_each_of_its_dtypes_and_says_what_it_does(name):
    pairs = [(dtype, out) for dtype, outs in INSTRUCTIONS[name].dtypes.items() for out in outs]
    with timed() as run:
        results = [issue(name, dtype, out, [16, 16]).dtype for dtype, out in pairs]
    assert results == [out for _, out in pairs]
    assert set(run.profile.events.name) == {name.upper().replace("_", "")}
    assert set(run.profile.events.unit) == {"VECTOR"}
    assert getattr(mskpp, name).__doc__.startswith(("y = ", "z = "))


def test_every_vector_instruction_of_mskpp_is_there_at_its_cost(shared):
    with (shared / "mskpp" / "cycles.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["unit"] == "elements" and row["work"] == "8192"]
    with timed() as run:
        for row in rows:
            issue(row["instruction"], row["dtype"], row["out_dtype"], [8192])
    assert len(rows) > 100
    assert run.cycles == [pytest.approx(int(row["cycles"]), abs=1, rel=0.02) for row in rows]


@pytest.mark.parametrize("family", ["vcmp", "vcmpv", "vcmpvs"])
def test_the_comparisons_of_a_family_cost_the_same(family):
    with timed() as run:
        for suffix in ("", "_eq", "_ne", "_gt", "_ge", "_lt", "_le"):
            issue(family + suffix, "FP16", "FP16", [4096])
    assert len(set(run.cycles)) == 1


@pytest.mark.parametrize(
    ("name", "size", "options", "expected"),
    [
        ("vcadd", [8, 128], {"reduce_num": 16}, [8, 8]),
        ("vcmax", [8, 128], {"reduce_num": 128}, [8]),
        ("vcmin", [128], {"reduce_num": 128}, [1]),
        ("vbitsort", [4, 32], {}, [4, 64]),
        ("vector_dup", [1], {"fill_shape": [8, 64]}, [8, 64]),
    ],
)
def test_shapes_of_results(name, size, options, expected):
    with Chip():
        assert issue(name, "FP16", "FP16", size, **options).size == expected


def test_an_output_takes_the_shape_of_x_whatever_it_was_declared_with():
    with Chip():
        z = Tensor("UB", "FP32", [3], "NZ")
        (result,) = vadd(ready("UB", 4, 8), ready("UB", 4, 1), z)()
    assert result is z
    assert (z.dtype, z.size, z.format) == ("FP16", [4, 8], "ND")


def test_an_instruction_is_issued_each_time_it_is_called_and_not_before():
    with timed() as run:
        vadd(ready("UB"), ready("UB"), Tensor("UB"))
        built = vexp(ready("UB"), Tensor("UB"))
        built(), built()
    assert run.profile.events.name.tolist() == ["VEXP", "VEXP"]


X, OUT = ready("UB"), Tensor("UB")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            lambda: vexp(ready("UB", dtype="INT8"), OUT)(),
            "vexp takes FP16 or FP32, not INT8; convert with vconv",
        ),
        (lambda: vexp(Tensor("UB"), OUT)(), "x of vexp has no dtype, size or format"),
        (lambda: vadd(X, 1.0, OUT)(), "use the scalar form"),
        (lambda: vexp(vexp(X, OUT), OUT)(), "not an instruction that has not been called"),
        (lambda: vexp(X, OUT)[0], "built, then called"),
        (lambda: vconv(X, OUT, "BF16")(), "vconv turns FP16 into .* not BF16"),
        (lambda: vconv(X, OUT, ["FP32"])(), "unknown dtype"),
        (lambda: vcadd(X, OUT, 0)(), "reduce_num cannot be 0"),
        (lambda: vcadd(X, OUT, True)(), "reduce_num must be an int"),
        (lambda: msot_jupyter.vmla(X, X, OUT, 1)(), "if_mix must be True or False"),
        (lambda: msot_jupyter.vtranspose(X, OUT)(), "256 elements"),
        (lambda: mmad(X, X, Tensor("L0C"), True)(), "mmad takes matrices"),
        (lambda: mmad(X[None], X[:, None], Tensor("L0C"), 1)(), "is_inited must be True or False"),
        (
            lambda: mmad(X[None], X[:, None], Tensor("L0C", "INT32"))(),
            "mmad sums FP16 in FP32 or FP16, not INT32",
        ),
        (lambda: set_flag("PIPE-X", "PIPE-V", 0), "unknown pipe 'PIPE-X'"),
        (lambda: set_flag("a_PIPE-V", "PIPE-V", 0), "both pipes or of neither"),
        (lambda: set_flag("PIPE-M", "PIPE-V", 65536), "event_id must be 0 to 65535, not 65536"),
        (lambda: set_flag("PIPE-M", "PIPE-V", False), "event_id must be an int"),
        (lambda: pipe_barrier("a_PIPE-V"), "cannot name one"),
        (lambda: mskpp.rv_vadd(X, X, OUT), "later chip"),
        (lambda: mskpp.VecScope("simd"), "later chip"),
    ],
)
def test_misuse_is_refused_with_its_cause_and_line(model, message):
    with pytest.raises(ModelError, match=message) as caught, Chip():
        model()
    assert f"test_instructions.py, line {model.__code__.co_firstlineno}:" in str(caught.value)
