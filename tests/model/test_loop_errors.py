"""A traced loop that could not give what `range` would is refused."""

import itertools
import math
import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

from msot_jupyter import Chip, Core, ModelError, Tensor, each_core, each_tile, mstx, scalar_work, vadd, vexp
from msot_jupyter.ir import limits
from tests.models import gm, ready, timed


def refused(model, message):
    with pytest.raises(ModelError, match=message) as caught, Chip():
        model()
    assert "test_loop_errors.py, line" in str(caught.value)
    with timed() as run:  # the next model is none the worse
        for _ in each_tile(2):
            scalar_work(3)
    assert run.end == [3, 6]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda i: 1 if i else 0, "cannot branch on"),
        (lambda i: min(i, 3), "np.minimum"),
        (lambda i: f"AIV{i}", "cannot format"),
        (lambda i: Core("AIV" + str(i)), "cannot format"),
        (lambda i: range(i), "use each_tile"),
        (lambda i: [1, 2, 3, 4][i], "np.choose"),
        (lambda i: [Tensor("UB"), Tensor("UB")][i % 2], "buffers=2"),
        (lambda i: np.arange(4)[i], "np.choose"),
        (lambda i: math.ceil(i / 2), "math cannot take"),
        (lambda i: np.sum(i), "np.sum cannot take"),
        (lambda i: 8 // i, "division by zero"),
        (lambda i: gm()[i / 2 :], "must be an int, not a traced float"),
        (lambda i: gm()[:: i + 1], "step cannot depend"),
        (lambda i: gm(3)[i], "index 3 is outside an axis of length 3"),
        (lambda i: np.choose(i, [1, 2]), "outside its table"),
        (lambda i: gm(8).load(ready("UB", 6 + i)), r"destination \[8\] is smaller than the source \[9\]"),
    ],
)
def test_what_needs_one_number_is_refused(use, message):
    def model():
        for i in each_tile(4):
            use(i)

    refused(model, message)


def test_a_table_is_looked_up_with_choose():
    with timed() as run:
        for i in each_tile(3):
            scalar_work(np.choose(i, [5, 9, 7]) + (i == 1) + (i > 0))
    assert run.cycles == [5, 11, 8]


def counts_up():
    n = 0
    for _ in each_tile(4):
        scalar_work(1)
        n += 1  # noqa: SIM113


def advances():
    at = 0
    for i in each_tile(4):
        at += i


def collects():
    tiles = []
    for _ in each_tile(4):
        tiles.append(Tensor("UB"))


def changes_an_attribute():
    state = SimpleNamespace(n=0)
    for _ in each_tile(4):
        state.n += 1


def draws_from_an_iterator():
    numbers = itertools.count(1)
    for _ in each_tile(4):
        scalar_work(next(numbers))


def treats_the_first_pass_apart():
    first = True
    for _ in each_tile(4):
        scalar_work(5 if first else 1)
        first = False


def chains_new_tensors():
    total = ready("UB")
    for _ in each_tile(4):
        total = vadd(total, total, Tensor("UB"))()[0]


def remembers_the_last_size():
    data, x, last = gm(), Tensor("UB"), 5
    x.load(data[:7])
    for i in each_tile(4):
        vexp(x, Tensor("UB"))()
        x.load(data[:last])
        last = i + 1


def counts_up_in_an_inner_loop():
    for _ in each_core(2, "AIV"):
        at = 0
        for _ in each_tile(4):
            at += 8


def writes_elsewhere_after_the_first_pass():
    data, x, y = gm(), ready("UB"), Tensor("UB")
    target = x
    y.load(data[:5])
    for _ in each_tile(2):
        for k in each_tile(3):
            vexp(y, target)()
            y.load(data[: k + 1])
            target = y


def keeps_a_maximum():
    most = 0
    for i in each_tile(4):
        most = np.maximum(most, 10 - i)
        scalar_work(most)


@pytest.mark.parametrize(
    "model",
    [
        writes_elsewhere_after_the_first_pass,
        keeps_a_maximum,
        counts_up,
        advances,
        collects,
        changes_an_attribute,
        draws_from_an_iterator,
        treats_the_first_pass_apart,
        chains_new_tensors,
        remembers_the_last_size,
        counts_up_in_an_inner_loop,
    ],
)
def test_state_carried_between_passes_is_refused(model):
    refused(model, "carried from one pass of a traced loop to the next")


def counting_function():
    calls = 0

    def cycles():
        nonlocal calls
        calls += 1
        return 1 + calls // 4

    return cycles


@dataclass(slots=True)
class Counter:
    calls: int = 0

    def __call__(self):
        self.calls += 1
        return 1 + self.calls // 4


class SharedCounter:
    calls = 0

    def cycles(self):
        SharedCounter.calls += 1
        return 1


def drawing(source, draw):
    return lambda: draw(source)


@pytest.mark.parametrize(
    "make",
    [
        counting_function,
        Counter,
        lambda: SharedCounter().cycles,
        lambda: drawing(iter([5, 5, 5, 2]), next),
        lambda: drawing((1 + n // 4 for n in range(8)), next),
        lambda: drawing(random.Random(1), lambda source: 1 + (source.random() > 1)),
        lambda: drawing(np.random.default_rng(1), lambda source: 1 + (source.random() > 1)),
        lambda: drawing(random, lambda source: 1 + (source.random() > 1)),
        lambda: drawing(np.random, lambda source: 1 + (source.random() > 1)),
    ],
)
def test_hidden_state_is_refused_though_the_first_two_passes_are_alike(make):
    def model():
        cycles = make()
        for _ in each_tile(8):
            scalar_work(cycles())

    refused(model, "carried from one pass of a traced loop to the next")


@pytest.mark.parametrize("outer", [range, each_tile])
def test_a_tensor_declared_on_first_use_is_refused(outer):
    def model():
        pool = {}
        for _ in outer(2):
            for _ in each_tile(4):
                if not pool:
                    pool["x"] = Tensor("UB")
                pool["x"].load(gm())

    refused(model, "declare it before the loop")


@pytest.mark.parametrize("goes_on", [False, True])
def test_leaving_early_is_refused_at_the_next_instruction_or_at_exit(goes_on):
    def model():
        scalar_work(1)
        for _ in each_tile(4):
            scalar_work(1)
            break
        if goes_on:
            scalar_work(1)
            pytest.fail("the instruction was issued")

    refused(model, r"left early(.|\n)*for _ in each_tile\(4\)")


def test_an_error_in_the_body_is_not_hidden():
    def model():
        with mstx.annotate("outer"):
            for _ in each_tile(4):
                vexp(Tensor("UB"), Tensor("UB"))()

    refused(model, "x of vexp has no dtype")


@pytest.mark.parametrize("collect", [lambda: list(each_tile(4)), lambda: [i for i in each_tile(4)]])  # noqa: C416
def test_collecting_the_passes_is_refused(collect):
    refused(collect, "only in a `for` statement")


@pytest.mark.parametrize("pair", [enumerate, lambda passes: zip(passes, [128, 128, 128, 50], strict=False)])
def test_pairing_the_passes_with_other_items_is_refused(pair):
    def model():
        for _, cycles in pair(each_tile(4)):
            scalar_work(cycles)

    refused(model, "not in zip, enumerate")


def test_a_loop_can_be_run_again_like_a_range():
    with timed() as run:
        passes = each_tile(2)
        for _ in range(2):
            for i in passes:
                scalar_work(i + 1)
    assert run.cycles == [1, 2, 1, 2]


def test_a_body_may_hold_a_comprehension():
    with timed() as run:
        for i in each_tile(2):
            scalar_work(sum([i + a * b for a in (1, 2) for b in (3, 4)]))
    assert run.cycles == [21, 25]


def test_a_generator_may_pass_the_index_on():
    def lengths():
        for i in each_tile(3):
            yield i + 1

    with timed() as run:
        for length in lengths():
            scalar_work(length)
    assert run.cycles == [1, 2, 3]


def test_a_value_from_a_loop_that_may_make_no_pass_is_refused():
    def uses_the_index():
        for i in each_tile(3):
            for k in each_tile(i):
                scalar_work(k)
            scalar_work(k)

    def uses_a_flag():
        for i in each_tile(3):
            cycles = 1
            for _ in each_tile(i):
                cycles = 2
            scalar_work(cycles)

    refused(uses_the_index, "sometimes makes no pass")
    refused(uses_a_flag, "sometimes makes no pass")


@pytest.mark.parametrize(
    "other", [lambda _: ready("UB"), lambda _: [64], lambda i: i + 1, lambda _: SimpleNamespace(n=2)]
)
def test_a_choice_made_by_a_loop_of_one_pass_or_none_is_refused(other):
    def model():
        usual = ready("UB")
        for i in each_tile(3):
            chosen, special = usual, other(i)
            for _ in each_tile(i % 2):
                chosen = special
            assert chosen is not None

    refused(model, "`chosen` is assigned in a traced loop that sometimes makes no pass")


def test_a_switch_thrown_in_one_pass_is_refused():
    def model():
        cycles = 1
        for i in each_tile(3):
            for _ in each_tile(np.where(i == 2, 1, 0)):
                cycles = 2
            scalar_work(cycles)

    refused(model, "`cycles` is assigned in a traced loop that sometimes makes no pass")


def test_leftovers_of_the_last_run_do_not_count_as_old_values():
    data = gm()
    for _ in range(2):
        with timed() as run:
            for core in each_core(3, "AIV"):
                x = Tensor("UB")
                for _ in each_tile(core):
                    part = slice(0, 8 * core)
                    x.load(data[part])
                    result = vexp(x, x)()[0]
                for _ in each_tile(np.minimum(core, 1)):
                    data[part].load(result)
        assert len(run.cycles) == 8


def test_a_loop_that_may_make_no_pass_may_reuse_a_name():
    with timed() as run:
        for i in each_tile(2):
            for k in range(2):
                scalar_work(k + 1)
            for _ in each_tile(i):
                for k in range(3):
                    scalar_work(k + 5)
            for k in range(1):
                scalar_work(k + 9)
    assert run.cycles == [1, 2, 9, 1, 2, 5, 6, 7, 9]


def test_too_many_traced_instructions_are_refused_before_they_are_made():
    def model():
        for _ in each_tile(1 << 20):
            for _ in each_tile(1 << 60):
                scalar_work(1)

    refused(model, "more than the limit of 50,000,000 instructions")


@pytest.mark.parametrize("outer", [range, each_tile])
def test_an_endless_loop_is_refused_even_if_its_slices_are_empty(outer, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INSTRUCTIONS", 10_000)

    def model():
        data = gm()
        for _ in outer(5):
            for at in itertools.count(0, 1024):
                Tensor("UB").load(data[at : at + 1024])

    refused(model, "a loop that never ends")


def test_loops_nest_deeply_and_no_deeper():
    def nest(depth):
        for _ in each_tile(1):
            nest(depth - 1) if depth > 1 else scalar_work(1)

    with timed() as run:
        nest(limits.MAX_LOOP_DEPTH)
    assert run.cycles == [1]
    refused(lambda: nest(limits.MAX_LOOP_DEPTH + 1), "nest deeper than the limit")


def test_a_result_reshaped_in_a_loop_that_may_make_no_pass_is_refused():
    def model():
        x, z = ready("UB", 64), Tensor("UB", buffers=2)
        for i in each_tile(4):
            result = vexp(x[:8], z)()[0]
            for _ in each_tile(i % 2):
                result = vexp(x[:16], z)()[0]
            gm().load(result)

    refused(model, "sometimes makes no pass")
