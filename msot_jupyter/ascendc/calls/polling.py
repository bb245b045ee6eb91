"""Loads and stores that bypass the data cache, by which one core polls for another's word."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from msot_jupyter.ascendc.bridge import Output
from msot_jupyter.ascendc.declarations import call
from msot_jupyter.ascendc.lowering import Pointer, current, issue, while_others_run
from msot_jupyter.ir.signature import READ_IF_WRITTEN, Signature

_PATIENCE = 1000  # a core that reads the same value so often in a row is waiting for it to change


@dataclass
class Polls:
    stores: Counter[int] = field(default_factory=Counter)  # by address
    latest: dict[object, tuple[Any, int]] = field(default_factory=dict)  # each core's, and how often in a row


@call("template <class T> void msot_announce(Global<T> word)", eager=True)
def announce(word: Pointer) -> None:
    """Follows the store."""
    context = current()
    address, stores = context.words[word.word], context.launch.polls.stores
    stores[address] += 1
    context.launch.cores.post(("store", address, stores[address]))


@call("template <class T> T msot_poll(Global<T> word)", eager=True)
def poll(word: Pointer, result: Output) -> None:
    """A core that sees another's store comes after it. Loads that see nothing new take no time."""
    context = current()
    cores, polls, address = context.launch.cores, context.launch.polls, context.words[word.word]
    value = context.launch.read(word.first(1))
    seen = address, polls.stores[address], value.tobytes()
    before, times = polls.latest.get(cores.running, (None, 0))
    polls.latest[cores.running] = seen, times + 1 if seen == before else 0
    result.set(value[0])
    if seen == before:
        while_others_run(lambda: cores.pause(lambda: times < _PATIENCE or value.tobytes() != seen[2]))
        return
    topic = "store", *seen[:2]
    if polls.stores[address] and not cores.running.counts[topic]:
        cores.wait([topic])
        issue(
            Signature("get_value", "GET_VALUE", "SCALAR", uses=(0, READ_IF_WRITTEN, 0, 0)),
            None,
            word.first(1),
        )
    else:
        # It may be looking for a store that is yet to come, which is no race.
        issue(Signature("get_value", "GET_VALUE", "SCALAR"), None, word.first(1))
