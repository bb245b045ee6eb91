import pytest

from msot_jupyter import ops
from tests.findings.models import add, findings, only

CORRECT = {
    "the example": add(1 << 24, 8192, 32),
    "a short last tile, and idle cores": add(100_003, 8192, 48),
    "a UB that is exactly full": add(tile=16384),
    "a new tensor for every tile": """
        for i in range(100):
            x = Tensor("UB")
            x.load(gm(40_000))
            gm(40_000).load(vexp(x, Tensor("UB"))()[0])
    """,
    "every load issued before any use": """
        tiles = [Tensor("UB") for _ in range(100)]
        for x in tiles:
            x.load(gm(40_000))
        for x in tiles:
            gm(40_000).load(x)
    """,
    "two phases that each fill UB": """
        for phase in range(2):
            x = Tensor("UB", buffers=2)
            for i in each_tile(8):
                x.load(gm(49_152))
                gm(49_152).load(x)
    """,
    "a sum that fills L0C, many times": """
        total = Tensor("L0C", "FP32", [128, 256], "NZ")
        for i in each_tile(4):
            total = mmad(loaded("L0A", 128, 64), loaded("L0B", 64, 256), total, True)()[0]
            gm(128, 256, dtype="FP32").load(total)
    """,
    "broadcast operands and scalars": """
        x = loaded("UB", 6, 100)
        for shape in ([6, 1], [6], [1, 100], [100], [1], [600], [6, 16]):
            vsub(x, loaded("UB", *shape), x)()
        vadds(x, loaded("UB", 1, dtype="FP32"), x)()
        vmuls(x, gm(1), x)()
        vector_dup(loaded("UB", 1), Tensor("UB"), [64])()
    """,
    "reductions into single elements and rows": """
        x, sums = loaded("UB", 6, 100), Tensor("UB", "FP16", [6], "ND")
        pairs = Tensor("UB", "FP16", [6, 2], "ND")
        for i in each_tile(6):
            vcadd(x[i], sums[i : i + 1], 100)()
            vsub(x[i], sums[i : i + 1], x[i])()
        vcmax(x[1:4], sums[1:4], 100)()
        vcmax(x, pairs[:, 0], 100)()
        vcmin(x, pairs[:, 1], 100)()
        gm(6, 2).load(pairs)
        gm(5).load(sums[1:])
    """,
    "a tensor written in strided parts": """
        x = Tensor("UB", "FP16", [8, 64], "ND")
        x[::2, :32].load(gm(4, 32))
        x[1::2, :32].load(gm(4, 32))
        x[::-1, 32:].load(gm(8, 32))
        gm(8, 64).load(x)
    """,
    "an update in place in GM": """
        data, x = gm(8, 512), Tensor("UB")
        for core in each_core(8, "AIV"):
            x.load(data[core])
            data[core].load(vexp(x, x)()[0])
    """,
    "a mask of one bit an element": """
        x = loaded("UB", 256)
        vcmpv_gt(x, x, Tensor("UB", "UINT8", [32], "ND"))()
    """,
    "a bias, and scales for the store": """
        bias, scales = Tensor("BT"), Tensor("FB")
        bias.load(loaded("L1", 16, dtype="FP32"))
        scales.load(loaded("L1", 16, dtype="UINT64"))
        gm(16, 16, dtype="FP32").load(mmad(loaded("L0A", 16, 32), loaded("L0B", 32, 16), bias)()[0])
    """,
    "a mix kernel in waves": """
        @kernel(kind="mix")
        def relu_of_product(a, b, work, out):
            rows = block_idx() * 32
            with on_cube():
                left, right = Tensor("L0A"), Tensor("L0B")
                left.load(a[rows : rows + 32])
                right.load(b)
                work[rows : rows + 32].load(mmad(left, right, Tensor("L0C"), True)()[0])
                for sub in range(2):
                    set_flag("PIPE-FIX", "PIPE-MTE2", 0, to_core=vector_core(sub))
            for sub in on_vectors():
                wait_flag("PIPE-FIX", "PIPE-MTE2", 0, from_core=cube_core())
                x, at = Tensor("UB"), rows + sub * 16
                x.load(work[at : at + 16])
                out[at : at + 16].load(vrelu(x, x)()[0])
        results = [gm(1920, 64, dtype="FP32") for _ in range(2)]
        launched = relu_of_product[60](gm(1920, 48), gm(48, 64), *results)
    """,
    "nothing at all": "pass",
}


@pytest.mark.parametrize("timing", ["mskpp", "device"])
@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_model_has_no_finding(name, timing):
    assert [str(one) for one in findings(CORRECT[name], timing=timing)] == []


SHORT_ROWS = """
x = Tensor("UB", "FP16", [8, 64], "ND")
x.load(gm({rows}, {columns}))
e = vexp(x, Tensor("UB"))()[0]
y = vdiv(e, vcadd(e, Tensor("UB"), 64)()[0], Tensor("UB"))()[0]
gm({rows}, {columns}).load(y[:{rows}, :{columns}])
"""
SHORT_MATRIX = """
a = Tensor("L0A", "FP16", [32, 32], "ND")
a.load(gm({rows}, {columns}))
total = mmad(a, loaded("L0B", 32, 16), Tensor("L0C"), True)()[0]
gm({rows}, 16, dtype="FP32").load(total[:{rows}])
"""


@pytest.mark.parametrize(("model", "width"), [(SHORT_ROWS, 64), (SHORT_MATRIX, 32)])
def test_padding_is_an_error_only_where_it_reaches_the_result(model, width):
    spare_rows = only(model.format(rows=5, columns=width))
    assert (spare_rows.kind, spare_rows.severity) == ("uninitialised padding", "warning")
    summed_in = only(model.format(rows=5, columns=width - 8))
    assert (summed_in.kind, summed_in.severity) == ("uninitialised read", "error")


def test_a_short_last_tile_in_whole_buffers_is_no_error():
    found = findings("""
        N, TILE = 3000, 1024
        source, target = gm(N), gm(N)
        for core in each_core(3, "AIV"):
            x, y = (Tensor("UB", "FP16", [TILE], "ND") for _ in range(2))
            at = core * TILE
            x.load(source[at : at + TILE])
            target[at : at + TILE].load(vexp(x, y)()[0][: np.minimum(TILE, N - at)])
    """)
    assert [(one.severity, one.cores) for one in found] == [("warning", "AIV2")]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("add", [(1000, 1002)]),
        ("softmax", [(513, 130)]),
        ("layer_norm", [(3, 100_002)]),
        ("matmul", [129, 257, 513]),
        ("attention", [1, 4, 2, 100, 333, 64, True]),
    ],
)
def test_the_ready_models_have_no_finding_until_their_flags_are_missed(name, arguments):
    assert getattr(ops, name)(*arguments).check().message.tolist() == []
    assert "racecheck" in set(getattr(ops, name)(*arguments, sync="manual").check()["check"])
