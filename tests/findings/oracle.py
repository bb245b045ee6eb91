"""Judges a Listing by brute force: sets of elements, every pair of steps, the full transitive closure.

It shares no code with the sanitizer or the simulator.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

PIPE_FROM = {"GM": "MTE2", "L1": "MTE1", "UB": "MTE3", "L0C": "FIX"}
BYTES = {"FP16": 2, "FP32": 4}


class Touch(NamedTuple):
    step: int
    buffer: tuple  # the core (None for GM), the tensor, and which of its buffers
    elements: frozenset
    writes: bool


def faults(listing):
    """The kinds of fault. A deadlock hides what is done with data, and a race what is read too early."""
    steps, touches = listing.steps, touches_of(listing)
    found = {fault for step in steps for fault in _operand_faults(listing, step)} | _flag_faults(listing)
    before = closure(listing, touches)
    if before is None:
        return found | {"deadlock"}

    def ordered(a, b):
        return a.step != b.step and a.step in before[b.step]

    for a, b in combinations(touches, 2):
        if a.step != b.step and _conflict(a, b) and not ordered(a, b) and not ordered(b, a):
            found.add("race")
        if listing.sync == "manual" and _overlap_in_one_pipe(listing, a, b, before):
            found.add("race")
    if "race" not in found and listing.sync == "manual" and any(_overtaken(steps, before)):
        found.add("flag set twice")
    if any(wait is None or wait > again for wait, again in _overtaken(steps, before)):
        found.add("flag set twice")
    for touch in touches:
        core, tensor, _ = touch.buffer
        others = [other for other in touches if other.buffer == touch.buffer]
        if core and not touch.writes:
            written = set().union(*(one.elements for one in others if one.writes and ordered(one, touch)))
            if touch.elements - written:
                found.add("uninitialised read")
        is_load = core and touch.writes and steps[touch.step].name == "load"
        if is_load and not any(not one.writes and _reaches(touch, one, others, ordered) for one in others):
            found.add("loaded and never used")
        if not core and touch.writes:
            for one in others:
                apart = steps[one.step].core != steps[touch.step].core
                if one.writes and apart and _conflict(one, touch) and not ordered(one, touch):
                    reads = (read for read in others if not read.writes and _conflict(read, touch))
                    if not any(ordered(touch, read) and ordered(read, one) for read in reads):
                        found.add("cores overwrite each other")
    for tensor in listing.arguments:
        own = [touch for touch in touches if touch.buffer[1] == tensor]
        written = set().union(*(touch.elements for touch in own))
        if all(touch.writes for touch in own) and len(written) < prod(listing.tensors[tensor].shape):
            found.add("output never written")
    return found


def _conflict(a, b):
    return a.buffer == b.buffer and (a.writes or b.writes) and not a.elements.isdisjoint(b.elements)


def _overlap_in_one_pipe(listing, a, b, before):
    """Two copies to the same place, where no step of another pipe comes between."""
    first, second = listing.steps[a.step], listing.steps[b.step]
    lane = first.core, pipe_of(listing, first)
    if not (a.writes and b.writes and _conflict(a, b) and first.name == second.name == "load"):
        return False
    between = (listing.steps[at] for at in before[b.step] if a.step in before[at])
    is_held = any((step.core, pipe_of(listing, step)) != lane or _is_own_flag(step) for step in between)
    return lane == (second.core, pipe_of(listing, second)) and not is_held


def _is_own_flag(step):
    return step.name == "wait_flag" and step.option[:2] == step.option[2:4]


def _overtaken(steps, before):
    """Each wait within a core, or None for a missing one, that the next set of its flag may come before."""
    sets, waits = _flags(steps)
    for key in [key for key in sets if key[0] == key[2]]:
        for wait, again in zip([*waits[key], *[None] * len(sets[key])], sets[key][1:], strict=False):
            if wait not in before[again]:
                yield wait, again


def _reaches(write, read, others, ordered):
    between = [one.elements for one in others if one.writes and ordered(write, one) and ordered(one, read)]
    return ordered(write, read) and (write.elements & read.elements).difference(*between)


def pipe_of(listing, step):
    if step.name == "load":
        return PIPE_FROM[listing.tensors[step.regions[1].tensor].memory]
    if step.name == "wait_flag" and step.option[0] != step.core:
        return "S"  # a wait for another core holds every pipe
    if step.name.endswith("flag"):
        return step.option[1 if step.name == "set_flag" else 3]
    return {"mmad": "M", "pipe_barrier": "ALL"}.get(step.name, "V")


def touches_of(listing):
    touches, turn, held = [], defaultdict(int), defaultdict(set)
    for at, step in enumerate(listing.steps):
        out, *inputs = step.regions or [None]
        inputs += [out] * (step.name == "mmad" and not step.option)
        for region, writes in [*((one, False) for one in inputs), *([(out, True)] if out else [])]:
            declared, elements = listing.tensors[region.tensor], frozenset(product(*region.ranges))
            key = None if declared.memory == "GM" else step.core, region.tensor
            if writes and held[key] & elements and all(one.tensor != region.tensor for one in inputs):
                turn[key], held[key] = turn[key] + 1, set()
            held[key] |= elements if writes else set()
            touches.append(Touch(at, (*key, turn[key] % declared.buffers), elements, writes))
    return touches


def closure(listing, touches):
    """For each step, all that come before it in every schedule. None for a deadlock."""
    steps = listing.steps
    needs = {at: set() for at in range(len(steps))}
    pipes = [pipe_of(listing, step) for step in steps]
    for a, b in combinations(needs, 2):
        if steps[a].core == steps[b].core and (pipes[a] in (pipes[b], "S", "ALL") or pipes[b] == "ALL"):
            needs[b].add(a)
    sets, waits = _flags(steps)
    for key, waiting in waits.items():
        if len(waiting) > len(sets[key]):
            return None
        for setting, wait in zip(sets[key], waiting, strict=False):
            needs[wait].add(setting)
    if listing.sync == "auto":
        for a, b in combinations(touches, 2):
            same_core = steps[a.step].core == steps[b.step].core
            if a.step != b.step and same_core and _conflict(a, b) and (a.buffer[0] or not b.writes):
                needs[b.step].add(a.step)
    before = {}
    try:
        for at in TopologicalSorter(needs).static_order():
            before[at] = needs[at].union(*(before[one] for one in needs[at]))
    except CycleError:
        return None
    return before


def _flags(steps):
    sets, waits = defaultdict(list), defaultdict(list)
    for at, step in enumerate(steps):
        if step.name.endswith("flag"):
            (sets if step.name == "set_flag" else waits)[step.option].append(at)
    return sets, waits


def _flag_faults(listing):
    sets, waits = _flags(listing.steps)
    found = {"unpaired flag" for key in sets if len(sets[key]) > len(waits[key])}
    if any(key[0] == key[2] and key[1] == key[3] for key in [*sets, *waits]):
        found.add("no such flag")
    lanes = defaultdict(list)
    for step in listing.steps:
        lanes[step.core, pipe_of(listing, step)].append(step)
    for a, b in (pair for lane in lanes.values() for pair in pairwise(lane)):
        if a == b and a.name.endswith("flag") and a.option[0] == a.option[2]:
            found.add("redundant flag")
    return found


def _operand_faults(listing, step):
    shapes = [tuple(map(len, region.ranges)) for region in step.regions]
    for region in step.regions:
        declared, starts = listing.tensors[region.tensor], [span.start for span in region.ranges]
        if declared.memory != "GM" and starts[-1] * BYTES[declared.dtype] % 32:
            yield "misaligned start"
        if declared.memory.startswith("L0") and starts[0] * BYTES[declared.dtype] % 32:
            yield "misaligned start"
    if step.name == "mmad":
        if shapes[1][1] != shapes[2][0]:
            yield "shape mismatch"
        shapes = [shapes[0], (shapes[1][0], shapes[2][1])]
    if len(shapes) > 2 and shapes[1] != shapes[2]:
        yield "shape mismatch"
    if shapes and prod(shapes[0]) < prod(shapes[1]):
        yield "access past a tensor"
