"""Each of CANN's operator types gets the model that its shapes describe, or none."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msot_jupyter import ModelError, ops

DTYPES = {
    "h": "FLOAT16",
    "b": "DT_BF16",
    "f": "FLOAT",
    "i": "INT32",
    "l": "INT64",
    "q": "INT8",
    "u": "UINT8",
    "m": "BOOL",
}


def described(text):
    """From "h4,8 f": FLOAT16 [4, 8], and a FLOAT scalar. A z at the end is FRACTAL_NZ."""
    return [
        (
            [int(n) for n in one[1:].rstrip("z").split(",") if n],
            DTYPES[one[0]],
            "FRACTAL_NZ" if "z" in one else "FORMAT_ND",
        )
        for one in text.split()
    ]


def predict(op_type, launch, **keywords):
    return ops.predict(op_type, *map(described, launch.split(">")), **keywords)


X, W, STAT, QKV = "b40,2,768", "b768", "f40,2,1", "b512,2,256 b512,2,128 b512,2,128"
LAUNCHES = {
    "MatMul MatMulV2 MatMulV3 GemmV2 GemmV3": "h300,96 h200,96 h200 > h300,200",
    "BatchMatMul BatchMatMulV2 BatchMatMulV3": "b3,96,300 b3,96,200 > b3,300,200",
    "QuantBatchMatmulV3": "q300,96 q7,6,16,32z f200 > b300,200",
    "GroupedMatmulAdd": "b400,96 b400,200 l4 f4,96,200 > f4,96,200",
    "GroupedMatmul": "b300,96 b4,96,200 b f l4 > b300,200",
    "FlashAttentionScore": f"{QKV} b u b m2048,2048 l > f2,4,512,8 f2,4,512,8 b b512,2,256",
    "FlashAttentionScoreGrad": f"{QKV} b512,2,256 m512,512 f2,4,512,8 f2,4,512,8 b b512,2,256 > {QKV}",
    "PromptFlashAttention IncreFlashAttention "
    "FusedInferAttentionScore": "h2,8,1,64 h2,2,900,64 h2,2,900,64 > h2,8,1,64",
    "Add AddV2 Sub Mul RealDiv Div Maximum Minimum Axpy Pow Pows": f"{X} {W} > {X}",
    "AddN FusedMulAdd Lerp": f"{X} {X} {X} > {X}",
    "AxpyV2 ClipByValue ClipByValueV2": f"{X} b b > {X}",
    "Addcmul Addcdiv": f"{X} {X} {X} b1 > {X}",
    "Adds Muls Neg Abs Square Sqrt LpNormUpdate LpNormUpdateV2 Rsqrt Reciprocal Exp Log Floor Ceil Round "
    "Relu Sigmoid Tanh Swish Silu Gelu GeluV2 FastGelu SoftmaxV2 LogSoftmaxV2 TensorMove ZerosLike "
    "OnesLike Fill Fills FillD": f"{X} > {X}",
    "Equal NotEqual Greater GreaterEqual Less LessEqual IsFinite": "f5000 f > m5000",
    "LogicalNot LogicalAnd LogicalOr": "m5000 m5000 > m5000",
    "Select SelectV2": f"m40,1,768 {X} b > {X}",
    "MaskedFill": f"{X} m2,768 b > {X}",
    "DropOutDoMask": f"{X} u7680 b > {X}",
    "ReluGrad SigmoidGrad TanhGrad SwishGrad SiluGrad GeluGrad GeluGradV2 FastGeluGrad SoftmaxGrad "
    "LogSoftmaxGrad": f"{X} {X} > {X}",
    "SwiGlu": f"b40,2,1536 > {X}",
    "SwiGluGrad": f"{X} b40,2,1536 > b40,2,1536",
    "ScaledMaskedSoftmax ScaledMaskedSoftmaxV2": "h2,3,64,64 m1,1,64,64 > h2,3,64,64",
    "ScaledMaskedSoftmaxGrad ScaledMaskedSoftmaxGradV2": "h2,3,64,64 h2,3,64,64 m1,1,64,64 > h2,3,64,64",
    "RmsNorm GemmaRmsNorm LayerNorm LayerNormV3": f"{X} {W} > {X} {STAT}",
    "LayerNormV4": f"{X} i1 {W} {W} > {X} {STAT} {STAT}",
    "RmsNormGrad": f"{X} {X} {STAT} {W} > {X} f768",
    "AddRmsNorm InplaceAddRmsNorm": f"{X} {X} {W} > {X} {STAT} {X}",
    "LayerNormGrad LayerNormGradV3": f"{X} {X} {STAT} {STAT} {W} > {X} {W} {W}",
    "LayerNormXBackpropV3": f"{X} {X} {STAT} {STAT} {W} > {X} f40,2,768",
    "LayerNormBetaGammaBackpropV2": f"{X} f40,2,768 > {W} {W}",
    "CrossEntropyLoss": "f80,768 l80 > f f80,768",
    "CrossEntropyLossGrad": "f f80,768 l80 > f80,768",
    "ArgMaxWithValue": "f80,768 > i80 f80",
    "MoeTokenPermute": "b40,768 i40,2 > b80,768 i80",
    "DropOutDoMaskV3": f"{X} u40,2,768 b > {X}",
    "AddLayerNorm": f"{X} {X} {W} {W} > {X} {STAT} {STAT} {X}",
    "DynamicQuant": f"{X} > q40,2,768 f40,2",
    "AscendQuant AscendQuantV2": f"{X} {W} > q40,2,768",
    "RotaryMul RotaryPositionEmbedding "
    "RotaryPositionEmbeddingGrad": "b99,2,8,128 b99,1,1,128 b99,1,1,128 > b99,2,8,128",
    "RotaryMulGrad": "b99,2,8,128 b99,1,1,128 b99,1,1,128 b99,2,8,128 > b99,2,8,128",
    "ApplyRotaryPosEmb": "h1,99,8,128 h1,99,2,128 h1,99,1,128 h1,99,1,128 > h1,99,8,128 h1,99,2,128",
    "ReduceSum ReduceSumD ReduceMean ReduceMeanD": f"{X} l2 > {W}",
    "ReduceMax ReduceMaxD ReduceMin ReduceMinD": f"{X} > b40,2,1",
    "LpNormReduce LpNormReduceV2 LpNormV2 SquareSumV1": "f99999 > f",
    "ApplyAdamW": "f9000 f9000 f9000 f f f f f f f f9000 > f9000 f9000 f9000",
    "ApplyAdamWV2": "f90,100 f90,100 f90,100 b90,100 l1 >",
    "ApplyAdam ApplyAdamD": "f9000 f9000 f9000 f f f f f f f9000 > f9000",
    "ApplyAdamV2": "f9000 f9000 f9000 f f f f f9000 f f > f9000",
    "ForeachCopy ForeachAddScalar ForeachAddScalarList ForeachMulScalar ForeachMulScalarList "
    "ForeachDivScalar ForeachDivScalarList ForeachSqrt": "f90,7 f800 f1 > f90,7 f800",
    "ForeachAddList ForeachMulList ForeachDivList ForeachLerpScalar": "f90 f800 f90 f800 > f90 f800",
    "ForeachAddcmulScalar ForeachAddcmulScalarList "
    "ForeachAddcdivScalar ForeachAddcdivScalarList": "f9 f9 f9 f1 > f9",
    "Cast": f"{X} > f40,2,768",
    "BroadcastTo BroadcastToD Tile TileD": f"b40,1,768 l3 > {X}",
    "Transpose TransposeD": f"{X} l3 > b768,40,2",
    "Slice SliceD StridedSlice StridedSliceD": f"{X} l3 l3 > b40,100",
    "Concat ConcatD ConcatV2 ConcatV2D": f"b40,2,700 b40,2,68 l > {X}",
    "Pack": f"b40,768 b40,768 > {X}",
    "Split SplitD SplitV SplitVD Unpack": f"l {X} > b40,1,768 b40,1,768",
    "Gather GatherV2 GatherV2D GatherV3 Embedding": f"b1000,768 l40,2 l1 > {X}",
    "EmbeddingDenseGrad EmbeddingDenseGradV2": "f40,2,768 i40,2 > f100,768",
}
EXAMPLES = {name: launch for names, launch in LAUNCHES.items() for name in names.split()}


@pytest.mark.parametrize("op_type", ops.OPERATOR_TYPES)
def test_each_type_has_a_model_with_no_findings(op_type):
    profile = predict(op_type, EXAMPLES[op_type], block_dim=2)
    assert (profile.name, list(profile.check().message)) == (op_type, [])


@pytest.mark.parametrize(
    ("op_type", "launch", "model"),
    [
        (
            "MatMulV3",
            "b96,300 b96,200 > f300,200",
            lambda: ops.batch_matmul(1, 300, 200, 96, "BF16", transpose_a=True, out_dtype="FP32"),
        ),
        ("BatchMatMulV2", "h3,100,96 h96,200 > h3,100,200", lambda: ops.batch_matmul(1, 300, 200, 96)),
        (
            "GroupedMatmul",
            "h96,400 h400,200 > h4,96,200",
            lambda: ops.batch_matmul(4, 96, 200, 100, transpose_a=True),
        ),
        (
            "GroupedMatmul",
            "h300,96 h3,200,96 > h300,200",
            lambda: ops.grouped_matmul([100] * 3, 200, 96, transpose_b=True),
        ),
        (
            "FlashAttentionScore",
            EXAMPLES["FlashAttentionScore"],
            lambda: ops.attention(2, 4, 2, 512, 512, 64, True, "BF16"),
        ),
        (
            "FlashAttentionScore",
            "h2,4,300,64 h2,1,700,64 h2,1,700,64 > f2,4,300,8",
            lambda: ops.attention(2, 4, 1, 300, 700, 64),
        ),
        (
            "FlashAttentionScore",
            "h300,4,64 h300,2,64 h300,2,64 l1 l1 > f300,4,8",
            lambda: ops.attention(1, 4, 2, 300, 300, 64),
        ),
        (
            "FlashAttentionScoreGrad",
            EXAMPLES["FlashAttentionScoreGrad"],
            lambda: ops.attention_grad(2, 4, 2, 512, 512, 64, True, "BF16"),
        ),
        ("Transpose", "h8,1,64,32 > h64,8,1,32", lambda: ops.transpose([8, 64, 32], [1, 0, 2])),
        (
            "FlashAttentionScore",
            "h300,1,384 h300,1,384 h300,1,256 > f1,2,300,8",
            lambda: ops.attention(1, 2, 2, 300, 300, 192, value_dim=128),
        ),
        ("Transpose", "h8,64,64 > h8,64,64", lambda: ops.transpose([8, 64, 64], [0, 2, 1])),
        ("ReduceSum", "f64,300,64 > f300,64", lambda: ops.reduce([64, 300, 64], 0, dtype="FP32")),
        ("AddRmsNorm", "h64,64 h64,64 h64 > h64,64 f64,1 h64,64", lambda: ops.add_rms_norm([64, 64])),
    ],
)
def test_the_shapes_tell_the_attributes(op_type, launch, model):
    assert (
        predict(op_type, launch, cache="cold")
        .events.drop(columns="line")
        .equals(model().events.drop(columns="line"))
    )


@pytest.mark.parametrize(
    ("op_type", "launch"),
    [
        ("Conv2D", "h1,3,8,8 > h1,3,8,8"),
        ("MatMulV3", "b8190,40 b819,51 > b40,51"),  # the two k differ
        ("Add", "h40,8 h9 > h40,8"),
        ("Add", "l400 l400 > l400"),
        ("Add", "h4,4,16,16z h4,4,16,16z > h4,4,16,16z"),
        ("Add", "h0,8 h8 > h0,8"),
        ("Add", ">"),
        ("GroupedMatmul", "b8,96 b64,96,200 > b8,200"),  # which experts are used decides the time
        ("FlashAttentionScore", "h300,4,64 h300,4,64 h300,4,64 l5 l5 > f300,4,8"),
        ("IncreFlashAttention", "h2,8,1,64 h9,2,512,64 h9,2,512,64 i2,4 > h2,8,1,64"),
        ("Transpose", "h4,99999,4 > h99999,4,4"),  # whether the rows stay whole decides the time
        ("GatherV2", "h40,100 i7 > h40,7"),
    ],
)
def test_what_the_shapes_do_not_tell_has_no_prediction(op_type, launch):
    assert predict(op_type, launch) is None


def test_a_wrong_keyword_is_an_error():
    with pytest.raises(ModelError, match="cache"):
        predict("Add", "h8 h8 > h8", cache="tepid")


tensors = st.lists(
    st.tuples(
        st.lists(st.sampled_from([0, 1, 2, 8, 32]), max_size=4),
        st.sampled_from(["FLOAT", "FLOAT", "BOOL", "INT64", ""]),
    ),
    max_size=5,
)


@settings(max_examples=300)
@given(st.sampled_from(ops.OPERATOR_TYPES), tensors, tensors)
def test_any_launch_gives_a_time_or_none(op_type, inputs, outputs):
    profile = ops.predict(op_type, inputs, outputs, block_dim=1)
    assert profile is None or profile.duration_us > 0
