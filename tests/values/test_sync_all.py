"""The barrier across the cores of a launch."""

import numpy as np
import pytest

from msot_jupyter import (
    DeadlockError,
    ModelError,
    Tensor,
    block_idx,
    block_num,
    each_tile,
    kernel,
    on_vectors,
    scalar_work,
    sync_all,
)


@kernel
def rotate(x, turns, meet=sync_all):
    tile = Tensor("UB")
    for _ in each_tile(turns):
        tile.load(x[(block_idx() + 1) % block_num()])
        meet()
        x[block_idx()].load(tile)
        meet()


@pytest.mark.parametrize("blocks", [1, 2, 48])
@pytest.mark.parametrize("sync", ["auto", "manual"])
def test_it_orders_every_pipe_of_every_block(blocks, sync):
    x = np.arange(blocks * 8, dtype=np.float32).reshape(blocks, 8)
    expected = np.roll(x, -3, axis=0)
    profile = rotate[blocks](x, 3, sync=sync)
    assert (x == expected).all()
    assert profile.check().empty


def test_without_it_the_blocks_race():
    found = rotate[4](np.ones((4, 8), np.float32), 1, lambda: None).check()
    assert set(found.check) == {"racecheck"}


@pytest.mark.parametrize("blocks", [1, 3])
def test_it_holds_the_cube_and_vector_cores_of_a_mix_kernel(blocks):
    @kernel(kind="mix")
    def uneven():
        for sub in on_vectors():
            scalar_work(1 + 1000 * (block_idx() + sub))
        sync_all()
        scalar_work(7)
        for _ in on_vectors():
            scalar_work(7)

    work = uneven[blocks]().events.query("name == 'SCALAR'")
    before, after = work[work.line == work.line.min()], work[work.line > work.line.min()]
    assert len(after) == 3 * blocks
    assert after.start_us.min() >= before.end_us.max()


def test_its_misuses_are_named():
    @kernel(kind="mix")
    def on_one_side():
        for _ in on_vectors():
            sync_all()

    @kernel
    def unequally():
        for _ in each_tile(block_idx()):
            sync_all()

    with pytest.raises(ModelError, match="runs 48 of the 49"):
        rotate[49](np.ones((49, 8), np.float32), 1)
    with pytest.raises(ModelError, match="outside on_cube and on_vectors"):
        on_one_side[2]()
    with pytest.raises(DeadlockError, match=r"sync_all\(\)"):
        unequally[2]()
