"""Kernels as plain lists of steps, which can be mutated, judged by the oracle, and run as a model."""

from dataclasses import dataclass, field
from typing import NamedTuple

import msot_jupyter as language
from msot_jupyter import Core, Tensor, kernel, mmad, pipe_barrier, set_flag, wait_flag
from msot_jupyter.check import all_findings
from msot_jupyter.errors import ModelError
from msot_jupyter.simulate.deadlock import DeadlockError


class Declared(NamedTuple):
    memory: str
    shape: tuple
    dtype: str = "FP16"
    buffers: int = 1


class Region(NamedTuple):
    tensor: str
    ranges: tuple  # one `range` an axis


class Step(NamedTuple):
    core: str
    name: str  # an instruction, set_flag, wait_flag or pipe_barrier
    regions: tuple = ()  # the output, then the inputs
    option: object = None  # a flag's (source core, source pipe, target core, target pipe, id); is_inited


@dataclass
class Listing:
    sync: str
    tensors: dict
    arguments: tuple = ()
    steps: list = field(default_factory=list)
    core: str = "AIV0"

    def at(self, tensor, *spans):
        """Each span is (start, length). Axes that are left out are whole."""
        whole = [(0, length) for length in self.tensors[tensor].shape[len(spans) :]]
        return Region(tensor, tuple(range(start, start + length) for start, length in [*spans, *whole]))

    def do(self, name, *regions, option=None):
        self.steps.append(Step(self.core, name, regions, option))

    def set(self, source, target, event=0, to=None):
        self.do("set_flag", option=(self.core, source, to or self.core, target, event))

    def wait(self, source, target, event=0, by=None):
        self.do("wait_flag", option=(by or self.core, source, self.core, target, event))

    def hand(self, source, target, event=0):
        self.set(source, target, event)
        self.wait(source, target, event)


def profile_of(listing, timing="mskpp"):
    tensors = {
        name: Tensor(
            memory, dtype, list(shape), "ND", buffers=None if (memory, buffers) == ("UB", 1) else buffers
        )
        for name, (memory, shape, dtype, buffers) in listing.tensors.items()
    }

    @kernel
    def play(arguments):
        for step in listing.steps:
            with Core(step.core):
                _issue(step, [_view(tensors[name], ranges) for name, ranges in step.regions])

    return play[1]([tensors[name] for name in listing.arguments], sync=listing.sync, timing=timing)


def _view(tensor, ranges):
    return tensor[tuple(slice(span.start, span.stop, span.step) for span in ranges)]


def _issue(step, views):
    if step.name == "load":
        views[0].load(views[1])
    elif step.name == "mmad":
        mmad(views[1], views[2], views[0], step.option)()
    elif step.name == "pipe_barrier":
        pipe_barrier()
    elif step.name.endswith("flag"):
        source_core, source, target_core, target, event = step.option
        flag = set_flag if step.name == "set_flag" else wait_flag
        flag(f"{source_core}_PIPE-{source}", f"{target_core}_PIPE-{target}", event)
    else:
        getattr(language, step.name)(*views[1:], views[0])()


def kinds_found(listing, timing="mskpp"):
    """The kinds of finding, or {"refused"} if the model does not run."""
    try:
        profile = profile_of(listing, timing)
    except DeadlockError as error:
        profile = error.profile
    except ModelError:
        return {"refused"}
    same = dict.fromkeys(["RAW", "WAR", "WAW"], "race") | {"uninitialised padding": "uninitialised read"}
    return {same.get(found.kind, found.kind) for found in all_findings(profile.run)}
