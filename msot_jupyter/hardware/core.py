"""The inside of an AI Core: its units, its memories and the paths between them."""

# Insight's lane names, in the order of its lanes.
UNITS = (
    "ALL",
    "SCALAR",
    "FLOWCTRL",
    "MTE1",
    "CUBE",
    "FIXP",
    "MTE2",
    "VECTOR",
    "MTE3",
    "CACHEMISS",
    "USEMASK",
)

# msKPP's spelling of the units that a model can use, in the order of its trace's thread ids.
PIPE_OF_UNIT = {
    "MTE1": "PIPE-MTE1",
    "MTE2": "PIPE-MTE2",
    "MTE3": "PIPE-MTE3",
    "FIXP": "PIPE-FIX",
    "CUBE": "PIPE-M",
    "VECTOR": "PIPE-V",
    "SCALAR": "PIPE-S",
}

MEMORIES = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "FB", "BT")

UNIT_OF_PATH = {
    "GM_TO_UB": "MTE2",
    "GM_TO_L1": "MTE2",
    "GM_TO_L0A": "MTE2",
    "GM_TO_L0B": "MTE2",
    "L1_TO_L0A": "MTE1",
    "L1_TO_L0B": "MTE1",
    "L1_TO_BT": "MTE1",
    "UB_TO_GM": "MTE3",
    "UB_TO_UB": "MTE3",
    "L1_TO_GM": "MTE3",
    "L0C_TO_GM": "FIXP",
    "L0C_TO_L1": "FIXP",
    "L1_TO_FB": "FIXP",
}

# (path, source format, destination format): layouts that change on the way.
FORMAT_CONVERSIONS = (
    ("GM_TO_L1", "ND", "NZ"),
    ("GM_TO_L1", "NHWC", "NC1HWC0"),
    ("L0C_TO_GM", "NZ", "ND"),
    ("L0C_TO_GM", "NC1HWC0", "NHWC"),
)

# One step of the cube multiplies 16 x K by K x 16, where K is 32 bytes of elements.
CUBE_BLOCK = 16
# Multiply-adds per cycle. An FP32 step (K = 8) takes two cycles.
CUBE_MACS_PER_CYCLE = {"FP16": 4096, "BF16": 4096, "FP32": 1024, "INT8": 8192, "UINT8": 8192}
VECTOR_BYTES_PER_CYCLE = 256
UB_BLOCK_BYTES = 32
