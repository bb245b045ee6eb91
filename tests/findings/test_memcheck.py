import pytest

from msot_jupyter.check import quick_findings
from tests.findings.models import add, findings, only, profile, summary


def test_a_tile_larger_than_its_buffer():
    found = only('x = Tensor("UB")\nx.load(gm(1 << 24))\ngm(1 << 24).load(x)')
    assert summary(found) == ("memcheck", "error", "tile too large", 2)
    assert found.message == "`x` takes 32 MiB, but UB holds 192 KiB; use smaller tiles"


def test_a_declared_size_counts_though_only_a_part_is_used():
    assert (
        only(
            'x = loaded("L0A", 512, 128)\nmmad(x[:16], loaded("L0B", 128, 16), Tensor("L0C"), True)()'
        ).tensor
        == "x"
    )


@pytest.mark.parametrize("tiles", [1, 2, 40])
def test_buffers_that_do_not_fit_together(tiles):
    model = add(n=32768 * 8 * tiles, tile=32768)
    (found,) = quick_findings(profile(model).run)
    assert (found.kind, found.cores, found.tensor) == ("buffer overflow", "AIV0-7", "x, y, z")
    assert "384 KiB at once: `x` 2 × 64 KiB" in found.message
    assert not findings(add(n=32768 * 8 * tiles, tile=32768, buffers=1))


def test_queues_keep_their_space_although_they_are_used_in_turn():
    source = """
        first = Tensor("UB", {0})
        second = Tensor("UB", {0})
        for x in (first, second):
            x.load(gm(65536))
            gm(65536).load(x)
    """
    assert "256 KiB at once: `first` 128 KiB, `second` 128 KiB" in only(source.format("buffers=1")).message
    assert not findings(source.format(""))


def test_l0_counts_whole_blocks():
    found = only('mmad(loaded("L0A", 17, 1920), loaded("L0B", 1920, 16), Tensor("L0C"), True)()')
    assert "takes 120 KiB in whole blocks, but L0A holds 64 KiB" in found.message


def test_tiles_that_are_used_in_reverse_must_all_be_held():
    found = only("""
        tiles = [Tensor("UB") for _ in range(7)]
        for x in tiles:
            x.load(gm(16384))
        for x in tiles[::-1]:
            gm(16384).load(x)
    """)
    assert "224 KiB at once: `x` 7 × 32 KiB" in found.message


def test_sums_that_are_kept_each_hold_l0c():
    found = only("""
        a, b, c = loaded("L0A", 128, 16), loaded("L0B", 16, 128), Tensor("L0C")
        sums = [mmad(a, b, c, True)()[0] for _ in range(3)]
        for total in sums[::-1]:
            gm(128, 128, dtype="FP32").load(total)
    """)
    assert "L0C holds 128 KiB, but the core needs 192 KiB" in found.message


def test_only_the_cores_that_overflow_are_named():
    found = only("""
        for core in each_core(4, "AIV"):
            x = loaded("UB", 20_000 + core * 10_000)
            vexp(x, Tensor("UB"))()
    """)
    assert found.cores == "AIV3"


def test_more_cores_than_the_chip_has():
    assert not findings(add(cores=48), name="Ascend910B1")
    found = only(add(cores=48), name="Ascend910B4")
    assert "48 vector cores at once, but Ascend910B4 has 40 (on AIV40-47)" in found.message
    cubes = only('for _ in each_core(25, "AIC"):\n    gm(16).load(loaded("L1", 16))')
    assert "25 cube cores" in cubes.message


CUBE = 'mmad(loaded("{}", 16, 32), loaded("{}", {}), {}, True)()'


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        (CUBE.format("L0A", "L0B", "64, 16", 'Tensor("L0C")'), "shape mismatch", "K is 32 in x but 64"),
        (CUBE.format("L0A", "L0B", "16, 32", 'Tensor("L0C")'), "shape mismatch", "transpose=True"),
        (CUBE.format("L1", "L0B", "32, 16", 'Tensor("L0C")'), "wrong memory", "into L0A first"),
        (CUBE.format("L0A", "L0A", "32, 16", 'Tensor("L0C")'), "wrong memory", "into L0B first"),
        (CUBE.format("L0A", "L0B", "32, 16", 'loaded("UB", 16, dtype="FP32")'), "wrong memory", "BT"),
        (
            CUBE.format("L0A", "L0B", "32, 16", 'loaded("BT", 8, dtype="FP32")'),
            "shape mismatch",
            "bias of 16",
        ),
        (CUBE.format("L0A", "L0B", "32, 16", 'Tensor("L0C", "FP32", [8, 8])'), "access past a tensor", "256"),
        ('vexp(gm(64), Tensor("UB"))()', "wrong memory", "load it into UB first"),
        ('vexp(loaded("UB", 64), Tensor("L1"))()', "wrong memory", "in L1"),
        ('vadd(loaded("UB", 128), loaded("UB", 64), Tensor("UB"))()', "shape mismatch", "[128] in x"),
        ('vadd(loaded("UB", 4, 1), loaded("UB", 4, 64), Tensor("UB"))()', "shape mismatch", "larger operand"),
        ('vadd(loaded("UB", 64), loaded("UB", 64, dtype="FP32"), Tensor("UB"))()', "dtype mismatch", "vconv"),
        ('vexp(loaded("UB", 64), loaded("UB", 128)[96:])()', "access past a tensor", "slice larger"),
        ('vconv(loaded("UB", 64), loaded("UB", 64), "FP32")()', "access past a tensor", "writes 256 bytes"),
        ('vexp(loaded("UB", 64)[3:], Tensor("UB"))()', "misaligned start", "element 3, 6 bytes in"),
        ('gm(4, 8).load(loaded("L1", 4, 64)[:, 8:16])', "misaligned start", "multiple of 16 elements"),
        (
            'gm(8, 16, dtype="FP32").load(loaded("L0C", 32, 16, dtype="FP32")[4:12])',
            "misaligned start",
            "[4, 0]",
        ),
    ],
)
def test_an_operand_that_no_chip_could_take(line, kind, words):
    found = only(line)
    assert summary(found) == ("memcheck", "error", kind, 1)
    assert words in found.message


def test_repeats_merge_over_tiles_sizes_and_cores():
    found = only("""
        for core in each_core(12, "AIV"):
            for i in each_tile(5):
                vexp(gm(64 + i), Tensor("UB"))()
    """)
    assert (found.count, found.cores) == (60, "AIV0-11")


def test_a_flood_of_faulty_lines_is_cut_short_but_counted():
    found = findings('vexp(gm(64), Tensor("UB"))()\n' * 250)
    assert (len(found), sum(one.count for one in found)) == (200, 250)


def test_on_chip_data_of_another_core():
    found = only("""
        x = Tensor("UB")
        with Core("AIV0"):
            x.load(gm(64))
        with Core("AIV1"):
            gm(64).load(x)
    """)
    assert summary(found) == ("memcheck", "error", "another core's memory", 5)
    assert (found.other_line, found.cores) == (3, "AIV0-1")


@pytest.mark.parametrize("then", ["", "x.load(gm(64))\ngm(64).load(x)"])
def test_data_that_is_loaded_and_never_used(then):
    found = only(f'x = Tensor("UB")\nx.load(gm(64))\n{then}')
    assert summary(found) == ("memcheck", "warning", "loaded and never used", 2)


def test_cores_overwrite_each_other_even_in_order():
    found = only("""
        out = gm(64)
        with Core("AIV0"):
            out.load(loaded("UB", 64))
            set_flag("PIPE-MTE3", "PIPE-MTE3", 0, to_core="AIV1")
        with Core("AIV1"):
            wait_flag("PIPE-MTE3", "PIPE-MTE3", 0, from_core="AIV0")
            out[32:].load(loaded("UB", 32))
    """)
    assert summary(found) == ("memcheck", "warning", "cores overwrite each other", 7)


COPY = """
@kernel
def copy(source, target):
    x, at = Tensor("UB"), block_idx() * 16
    x.load(source[:, at : at + 16])
    {store}
whole = gm(2, 8, 64)
launched = copy[{blocks}]({arguments})
"""
STORE = "target[:, at : at + 16].load(x)"


@pytest.mark.parametrize("arguments", ["gm(8, 64), gm(8, 64)", "whole[0], whole[1]"])
def test_an_output_that_is_partly_written(arguments):
    assert not findings(COPY.format(store=STORE, blocks=4, arguments=arguments))
    found = only(COPY.format(store=STORE, blocks=3, arguments=arguments))
    assert summary(found) == ("memcheck", "error", "output never written", 5)
    assert found.message.startswith("256 bytes of the 1 KiB of output `target` are never written")


def test_an_output_that_is_not_written_at_all():
    found = only(COPY.format(store="vexp(x, x)()", blocks=4, arguments="gm(8, 64), gm(8, 64)"))
    assert (found.severity, found.tensor) == ("error", "target")
