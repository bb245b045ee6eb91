"""The names of an AI Core's units and memories, and the sizes that every chip shares."""

from msot_jupyter.hardware.topology import A2_CORES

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

# msKPP's machine: Atlas A2, except that it copies within UB on MTE3. A chip's own is `ChipSpec.unit_of_path`.
UNIT_OF_PATH = {**A2_CORES["vector"].paths, **A2_CORES["cube"].paths, "UB_TO_UB": "MTE3"}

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
CUBE_MACS_PER_CYCLE = {"FP16": 4096, "BF16": 4096, "FP32": 1024, "INT8": 8192, "UINT8": 8192, "INT4": 16384}
VECTOR_BYTES_PER_CYCLE = 256
UB_BLOCK_BYTES = 32
# The bytes that an instruction's operand must start at a multiple of. Mmad writes L0C at multiples of 1024.
ALIGNMENTS = {"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64, "BT": 64, "FB": 128}
# A fill of each memory is taken to be as fast as a copy into it.
FILLS_LIKE = {"L1": "GM_TO_L1", "L0A": "L1_TO_L0A", "L0B": "L1_TO_L0B"}
