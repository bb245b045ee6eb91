"""The parameters of timing="mskpp".

They are fitted by benchmarks/fit_mskpp_costs.py to cycle counts that msKPP (Huawei, Mulan PSL v2) reports for
single instructions on its Ascend 910B1 at a cache hit ratio of 1.
"""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

MSKPP_MHZ = 1850

# These paths run this many times slower on a miss in the L2 cache.
MISS_SLOWDOWN = 4.5
CACHED_PATHS = frozenset({"GM_TO_L1", "L0C_TO_GM", "L1_TO_GM", "UB_TO_GM"})


class Curve(NamedTuple):
    """Cycles run straight from zero through the knots.

    After the last they are `work / rate`, with that knot's cycles as a floor. So one knot gives "a floor
    and a rate", and rising knots make sure that more work never costs less.
    """

    rate: float  # bytes, elements or multiply-adds a cycle
    knots: Mapping[int, float] = {}  # {work: cycles before they are rounded up}


class PieceCosts(NamedTuple):
    """The cycles that a load from ND to NZ pays for a size that is no whole number of 32 KiB."""

    piece: float
    stall: float


# The rest of this file is the output of the fit.
# fmt: off

# Work is in bytes.
TRANSFERS = {
    "GM_TO_L1": Curve(rate=152, knots={1024: 177.5, 4096: 240.7, 8192: 243.5, 12288: 280.5, 24576: 352.5,
        32768: 383.5, 65536: 640.3, 131072: 971.1, 147456: 1109.7, 262144: 1728.5}),
    "GM_TO_UB": Curve(rate=45.6, knots={1024: 241.9, 4096: 299.5, 6144: 320.5, 8192: 330.5, 12288: 388.5,
        16384: 415.5, 20480: 509.5, 24576: 549.5, 65536: 1465.1, 131072: 2877.5}),
    "L0C_TO_GM": Curve(rate=114.245, knots={1024: 84.5, 8192: 87.5, 12288: 107.5, 16384: 138.5, 20480: 178.5,
        24576: 207.5, 49152: 425.5, 65536: 574.5, 98304: 816.5, 114688: 989.5}),
    "L0C_TO_L1": Curve(rate=256),
    "L1_TO_BT": Curve(rate=31.98),
    "L1_TO_FB": Curve(rate=21.7826, knots={32: 4.5, 256: 23.5, 512: 30.5}),
    "L1_TO_GM": Curve(rate=128),
    "UB_TO_GM": Curve(rate=63.935, knots={1024: 154.5, 2048: 159.7, 4096: 186.5, 6144: 206.5, 8192: 244.5,
        12288: 279.5, 20480: 371.5, 24576: 395.5, 65536: 1020.5}),
    "UB_TO_UB": Curve(rate=255.4, knots={98304: 385.5}),
}

# Transfers that change the format on the way.
CONVERTING_TRANSFERS = {
    "GM_TO_L1": Curve(rate=106.35, knots={4096: 802.9, 32768: 805.5, 65536: 846.5, 98304: 1069.5,
        131072: 1181.5, 163840: 1540.5, 196608: 1656.5}),
    "L0C_TO_GM": Curve(rate=114.43, knots={1024: 94.5, 8192: 95.5, 12288: 99.5, 16384: 141.5}),
}

# Added to the converting curve of GM_TO_L1.
ND_TO_NZ = PieceCosts(piece=310, stall=280)

# Work is m * k * n, in FP16.
MMAD = Curve(rate=4096, knots={8192: 4.5, 32768: 9.9, 262144: 67.5, 524288: 130.5})

# {repeat: bytes a cycle}. Size does not change the rate of a load into L0A or L0B.
RATES_BY_REPEAT = {
    "GM_TO_L0A": {1: 12.58, 2: 24.6, 4: 49.5, 16: 175.5, 32: 213, 64: 219.6, 128: 229.5},
    "GM_TO_L0B": {1: 12.55, 2: 24.7, 4: 49.6, 8: 94.2, 16: 177, 32: 217.4},
    "L1_TO_L0A": {1: 217.4, 2: 350, 64: 438},
    "L1_TO_L0B": {1: 175.5, 128: 220},
}

# Work is in elements. A curve, and {"dtype" or "dtype>output dtype": its instructions}.
VECTOR = [
    (Curve(rate=inf, knots={1: 16}), {"FP16": "vbitsort", "FP32": "vbitsort"}),
    (Curve(rate=inf, knots={1: 22}), {"INT16": "vtranspose"}),
    (Curve(rate=255, knots={256: 3.5}), {"INT4>FP16": "vconv", "INT8>FP16": "vconv", "UINT8>FP16": "vconv"}),
    (Curve(rate=131.2, knots={128: 2.5}), {"FP16>FP32": "vconv"}),
    (Curve(rate=131.2, knots={128: 3.5}), {"FP16": "vector_dup"}),
    (Curve(rate=131, knots={128: 2.5}), {"FP16": "vadds"}),
    (Curve(rate=127.8, knots={128: 3.5}), {"BF16>FP32": "vconv",
        "FP16": "vlrelu vmaxs vmins vmuls vrelu vrsqrt", "FP16>INT16": "vconv", "FP16>INT32": "vconv",
        "FP16>INT4": "vconv", "FP16>INT8": "vconv", "FP16>UINT8": "vconv", "INT16": "vcopy vector_dup vmuls",
        "INT16>FP16": "vconv", "INT16>FP32": "vconv", "INT16>INT8": "vconv_deq",
        "UINT16": "vbrcb vcopy vector_dup vnot"}),
    (Curve(rate=127.8, knots={128: 4.5}), {"FP16": "vabs vcpadd vrec",
        "INT16": "vadds vmaxs vmins vnot vshl vshr", "UINT16": "vshr"}),
    (Curve(rate=127.8, knots={64: 3.5}), {"FP16": "vcmpvs"}),
    (Curve(rate=127.8, knots={64: 2.9, 384: 3.5}), {"UINT16": "vshl"}),
    (Curve(rate=65.5, knots={64: 6.5}), {"FP32>FP16": "vconv"}),
    (Curve(rate=63.96, knots={128: 3.5}), {"FP16": "vaddrelu vaxpy vmax vmin vsel vsub vsubrelu",
        "FP16>INT8": "vaddreluconv vmulconv vsubreluconv", "FP16>UINT8": "vmulconv",
        "INT16": "vadd vaddrelu vand vmax vmin vmul vor vsub vsubrelu",
        "INT16>INT8": "vaddreluconv vsubreluconv", "UINT16": "vand vor vreduce"}),
    (Curve(rate=63.96, knots={128: 6.5}), {"FP16": "vadd vmul"}),
    (Curve(rate=63.96, knots={128: 4.5}), {"FP16": "vcmp", "FP16>FP32": "vaxpy"}),
    (Curve(rate=63.96, knots={64: 3.5}), {"FP16": "vcmpv"}),
    (Curve(rate=63.96, knots={64: 7.5, 128: 8.5}), {"FP32": "vcmpvs"}),
    (Curve(rate=63.9, knots={64: 3.5}), {"FP32": "vabs vcgmax vcpadd vlrelu vmaxs vmins vrec vrsqrt",
        "FP32>BF16": "vconv", "FP32>INT64": "vconv", "INT32": "vcopy vector_dup vrelu",
        "UINT32": "vbrcb vcopy vector_dup"}),
    (Curve(rate=63.9, knots={64: 4.5}), {"FP32": "vector_dup", "INT32": "vadds vmaxs vmins vshr",
        "UINT32": "vshr"}),
    (Curve(rate=63.85, knots={64: 3.5}), {"FP32": "vadds vcgadd vrelu", "FP32>INT32": "vconv",
        "INT32": "vmuls", "INT32>FP32": "vconv"}),
    (Curve(rate=63.85, knots={64: 4.5}), {"INT32": "vshl", "UINT32": "vshl"}),
    (Curve(rate=63.8, knots={64: 3.5}), {"INT32>FP16": "vconv_deq"}),
    (Curve(rate=63.8, knots={64: 4.5}), {"FP32": "vmuls"}),
    (Curve(rate=61.1, knots={64: 5.5, 256: 8.7, 512: 9.5, 2048: 34.5}), {"UINT16": "vgatherb"}),
    (Curve(rate=32.84), {"FP16": "vexp vln"}),
    (Curve(rate=31.99, knots={64: 7.9, 256: 8.5, 384: 17.5}), {"FP32": "vcmpv"}),
    (Curve(rate=31.99), {"FP16": "vsqrt"}),
    (Curve(rate=31.97, knots={64: 3.5}), {"FP32": "vaddrelu vcmp vmax vmin vsel",
        "INT32": "vadd vmax vmin vmul", "UINT32": "vreduce"}),
    (Curve(rate=31.96, knots={64: 3.5}), {"FP32": "vadd vaxpy vexp vln vmul vsub vsubrelu",
        "FP32>FP16": "vaddreluconv vsubreluconv", "INT32": "vsub"}),
    (Curve(rate=31.95, knots={64: 3.5}), {"FP32": "vsqrt", "INT64>FP32": "vconv"}),
    (Curve(rate=31.02, knots={128: 8.5, 2048: 68.5}), {"FP16": "vdiv"}),
    (Curve(rate=30.56, knots={64: 11.5, 512: 18.5, 1024: 34.5}), {"UINT32": "vgatherb"}),
    (Curve(rate=25.59), {"FP16>FP32": "vmla"}),
    (Curve(rate=21.33), {"FP16": "vmaddrelu vmla"}),
    (Curve(rate=21.317), {"FP16": "vmadd"}),
    (Curve(rate=21.31), {"FP32": "vcadd"}),
    (Curve(rate=18.785), {"FP16": "vcmax"}),
    (Curve(rate=18.28), {"FP16": "vcgadd vcgmin vcmin"}),
    (Curve(rate=18.277), {"INT16>INT8": "vconv_vdeq"}),
    (Curve(rate=18.274), {"FP16": "vcgmax"}),
    (Curve(rate=18.27), {"FP16": "vcadd"}),
    (Curve(rate=15.99), {"FP32": "vdiv"}),
    (Curve(rate=10.664), {"FP32": "vmla"}),
    (Curve(rate=10.663), {"FP32": "vmaddrelu"}),
    (Curve(rate=10.66), {"FP32": "vmadd"}),
    (Curve(rate=9.142), {"UINT16": "vreducev2"}),
    (Curve(rate=9.141), {"FP32": "vcmin"}),
    (Curve(rate=9.14), {"FP32": "vcmax"}),
    (Curve(rate=7.816, knots={128: 22.5, 1024: 134.5}), {"FP16": "vmrgsort"}),
    (Curve(rate=5.2917, knots={128: 27.5, 1024: 195.5}), {"UINT16": "vgather"}),
    (Curve(rate=5.2506, knots={64: 14.9, 512: 99.7}), {"UINT32": "vgather"}),
    (Curve(rate=4.5707), {"UINT32": "vreducev2"}),
    (Curve(rate=3.9082, knots={64: 22.5, 512: 134.5}), {"FP32": "vmrgsort"}),
]
