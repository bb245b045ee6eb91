"""The names of dtypes and formats in a definition. Ours are CANN's, without DT_ and FORMAT_."""

_INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
# The dtypes that a model has, and its names for them.
MODEL_DTYPES = {"FLOAT": "FP32", "FLOAT16": "FP16"} | {name: name for name in ("BF16", "BOOL", *_INTEGERS)}
# For the others, integers stand in: of the same width, bytes for the packed ones, addresses for handles.
STAND_INS = {
    **{f"Q{name}": name for name in ("INT8", "INT16", "INT32", "UINT8", "UINT16")},
    **dict.fromkeys(["UINT1", "INT2", "INT4", "FLOAT4_E2M1", "FLOAT4_E1M2"], "UINT8"),
    **dict.fromkeys(["HIFLOAT8", "FLOAT8_E4M3FN", "FLOAT8_E5M2", "FLOAT8_E8M0"], "UINT8"),
    **dict.fromkeys(["COMPLEX32", "UNDEFINED"], "INT32"),
    **dict.fromkeys(["DOUBLE", "COMPLEX64", "COMPLEX128", "STRING", "RESOURCE", "VARIANT"], "INT64"),
}

_SYNONYMS = {
    "float32": "FLOAT",
    "fp32": "FLOAT",
    "half": "FLOAT16",
    "fp16": "FLOAT16",
    "bfloat16": "BF16",
    "float64": "DOUBLE",
}
# The order matters, since a member's position says which combination it belongs to.
_REAL = "FLOAT16 FLOAT DOUBLE INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64"
_GROUPS = {
    "indexnumbertype": "INT32 INT64",
    "quantizedtype": "QINT8 QUINT8 QINT16 QUINT16 QINT32",
    "realnumbertype": _REAL,
    "numbertype": f"{_REAL} QINT8 QUINT8 COMPLEX32 COMPLEX64 COMPLEX128 QINT32 INT2",
    "basictype": "FLOAT DOUBLE INT32 UINT8 INT16 INT8 COMPLEX32 COMPLEX64 INT64 QINT8 QUINT8 QINT32 QINT16 "
    "QUINT16 UINT16 COMPLEX128 FLOAT16 UINT32 UINT64 INT2",
    "all": "FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX32 COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 "
    "BF16 QINT16 QUINT16 UINT16 COMPLEX128 FLOAT16 RESOURCE VARIANT UINT32 UINT64 INT2",
}
# What each word of a "type" list, in lower case, stands for.
TYPE_WORDS = {
    word: tuple(members.split())
    for word, members in (
        {name.lower(): name for name in MODEL_DTYPES | STAND_INS} | _SYNONYMS | _GROUPS
    ).items()
}

_FORMATS = """
    ND NC CN MD NCL NCHW NHWC HWCN CHWN NCDHW NDHWC DHWCN DHWNC
    NC1HWC0 NC1HWC0_C04 NC1C0HWPAD NHWC1C0 NDC1HWC0 C1HWNC0 C1HWNCoC0 NC1KHKWHWC0
    FRACTAL_NZ FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_ZZ FRACTAL_ZN_LSTM FRACTAL_ZN_RNN
    FRACTAL_Z FRACTAL_Z_C04 FRACTAL_Z_G FRACTAL_Z_3D FRACTAL_Z_3D_TRANSPOSE
    FRACTAL_DECONV FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS FRACTAL_DECONV_SP_STRIDE8_TRANS
    HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT
    HASHTABLE_LOOKUP_HITS FSR_NCHW BN_WEIGHT FILTER_HWCK NULL
"""
FORMAT_WORDS = {name.lower(): name for name in _FORMATS.split()} | {"nz": "FRACTAL_NZ"}

_MINDSPORE_DTYPES = {
    "none": "UNDEFINED",
    "bool": "BOOL",
    "f16": "FLOAT16",
    "bf16": "BF16",
    "f32": "FLOAT",
    "f64": "DOUBLE",
    **{f"i{bits}": f"INT{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"UINT{bits}" for bits in (8, 16, 32, 64)},
}
_MINDSPORE_LAYOUTS = FORMAT_WORDS | {
    "none": "ND",
    "default": "ND",
    "5hd": "NC1HWC0",
    "fracz": "FRACTAL_Z",
    "fracnz": "FRACTAL_NZ",
    "fracznlstm": "FRACTAL_ZN_LSTM",
}


def mindspore_type(word: str) -> tuple[str, str] | None:
    """The dtype and format of a word such as "f16_5hd", if it is one of MindSpore's."""
    dtype, _, layout = word.partition("_")
    if dtype in _MINDSPORE_DTYPES and layout in _MINDSPORE_LAYOUTS:
        return _MINDSPORE_DTYPES[dtype], _MINDSPORE_LAYOUTS[layout]
    return None
