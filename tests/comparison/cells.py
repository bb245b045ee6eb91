"""Models as the text of a cell, so that tests can edit them as a user would."""

ADD = """\
gm_x, gm_y, gm_z = (Tensor("GM", "FP32", [{cores}, {tiles}, {tile}], "ND") for _ in range(3))
for core in each_core({cores}, "AIV"):
    x, y, z = (Tensor("UB", buffers={buffers}) for _ in range(3))
    for i in each_tile({tiles}):
        x.load(gm_x[core, i])
        y.load(gm_y[core, i])
        vadd(x, y, z)()
        for _ in range({passes}):
            vadd(z, x, z)()
        gm_z[core, i].load(z)
"""
MATMUL = """\
a, c = Tensor("GM", "FP16", [16, 8, 64, 64], "ND"), Tensor("GM", "FP32", [16, 64, 64], "ND")
a1 = Tensor("L1")
a0 = Tensor("L0A")
b0 = Tensor("L0B")
total = Tensor("L0C", "FP32", [64, 64], "ND", buffers=1)
for m in each_tile(16):
    for k in each_tile(8):
        a1.load(a[m, k])
        a0.load(a1)
        b0.load(a1)
        total = mmad(a0, b0, total, k == 0)()[0]
    c[m].load(total)
"""


def add(buffers=1, cores=1, tiles=32, tile=4096, passes=8):
    return ADD.format(**locals())
