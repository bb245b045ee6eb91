"""Blocks, cores and the options of a launch."""

import numpy as np
import pytest

from msot_jupyter import (
    Chip,
    ModelError,
    Tensor,
    block_idx,
    block_num,
    each_core,
    kernel,
    on_cube,
    on_vectors,
    scalar_work,
    vexp,
)
from msot_jupyter.model.surroundings import Surroundings, surrounded
from tests.values import kernels


def tensors(count=3, length=4096):
    return [Tensor("GM", "FP16", [length], "ND") for _ in range(count)]


@kernel
def idle():
    scalar_work(100)


def test_a_launch_times_as_the_same_model_on_each_core():
    def body(x, index):
        tile = Tensor("UB")
        tile.load(x[index * 512 : (index + 1) * 512])
        vexp(tile, tile)()

    (x,) = tensors(1)
    with Chip("Ascend910B4") as chip:
        for core in each_core(8, "AIV"):
            body(x, core)
    launched = kernel(lambda x: body(x, block_idx()))[8](x, chip="Ascend910B4")
    assert launched.events.equals(chip.profile.events)


def test_arrays_and_tensors_give_the_same_timing():
    arrays = np.zeros((3, 4096), np.float16)
    assert kernels.add[5](*arrays).events.equals(kernels.add[5](*tensors()).events)


@pytest.mark.parametrize(("kind", "cores"), [("vector", 40), ("cube", 20)])
def test_more_blocks_than_cores_run_in_waves(kind, cores):
    launch = kernel(kind=kind)(idle.function)
    events = launch[2 * cores + 1](chip="Ascend910B4").events.query("name == 'SCALAR'")
    prefix = "AIV" if kind == "vector" else "AIC"
    assert events.core.tolist() == [f"{prefix}{block % cores}" for block in range(2 * cores + 1)]


def test_a_block_starts_only_when_its_core_has_finished_the_last():
    events = kernels.add[49](*tensors(length=49 * 64)).events.query("core == 'AIV0' and name != 'BAR'")
    assert events.start_us[4:].min() >= events.end_us[:4].max()


def test_a_mix_block_is_a_cube_core_and_two_vector_cores():
    @kernel(kind="mix")
    def mix():
        with on_cube():
            scalar_work(block_num())
        for sub in on_vectors():
            scalar_work(10 * block_idx() + sub + 1)

    events = mix[2](timing="mskpp").events
    assert list(zip(events.core, events.cycles, strict=True)) == [
        *[("AIC0", 2), ("AIV0", 1), ("AIV1", 2)],
        *[("AIC1", 2), ("AIV2", 11), ("AIV3", 12)],
    ]


def test_options_and_name_come_from_the_surroundings_unless_given():
    assert idle[1]().name == "idle"
    with surrounded(Surroundings("cell", {"chip": "Ascend910B4", "sync": "manual"})):
        profile, other = idle[1](), idle[1](chip="Ascend910B2")
    assert (profile.name, profile.chip, profile.run.simulation.settings.sync) == (
        "cell",
        "Ascend910B4",
        "manual",
    )
    assert other.chip == "Ascend910B2"


def test_arguments_are_listed_by_name():
    x, y, z = tensors()
    profile = kernel(lambda xs, n, out: None)[1]([x, y[8:]], 3, out=z)
    found = [(given.name, given.operand.shape, given.offset) for given in profile.run.simulation.arguments]
    assert found == [("xs[0]", (4096,), 0), ("xs[1]", (4088,), 16), ("out", (4096,), 0)]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda: idle(), r"idle\[block_dim\]"),
        (lambda: idle[0], "block_dim must be 1 to 65535"),
        (lambda: idle[2.0], "block_dim must be an int"),
        (lambda: idle[1](tile=3), "unexpected keyword argument 'tile'"),
        (lambda: idle[1](sync="none"), "sync is 'auto' or 'manual'"),
        (block_idx, "only inside a @kernel"),
        (lambda: kernel(kind="scalar"), "kind is 'vector', 'cube' or 'mix'"),
        (lambda: kernel("cube"), "above a function"),
        (lambda: kernel(lambda: on_cube())[1](), 'kind="mix"'),
        (lambda: kernel(lambda: idle[1]())[1](), "cannot launch another"),
        (lambda: kernel(lambda cache: None)[1](cache=3), "rename the kernel's parameter"),
    ],
)
def test_a_wrong_launch_is_explained_and_the_next_one_works(wrong, message):
    with pytest.raises(ModelError, match=message) as error:
        wrong()
    assert "test_launch.py, line" in str(error.value)
    assert len(idle[2]().events) == 2
