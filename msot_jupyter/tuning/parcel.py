"""Packs a Subject for a worker, so that it names tensors and lines there as it does here."""

import linecache
import marshal
import pickle
from io import BytesIO
from types import CodeType
from typing import Any

import cloudpickle

from msot_jupyter.analysis.trials import Outcome
from msot_jupyter.errors.places import file_label
from msot_jupyter.model.surroundings import WORKER_SET_UP
from msot_jupyter.tuning.trial import Subject


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if type(value) is CodeType:  # cloudpickle would drop its file's name
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickled(value: object) -> bytes:
    _Pickler(file := BytesIO()).dump(value)
    return file.getvalue()


class Parcel:
    def __init__(self, subject: Subject) -> None:
        # Cells are in no file, so their text goes too. linecache holds them with no time of change.
        cells = {name: entry for name, entry in linecache.cache.copy().items() if entry[1:2] == (None,)}
        self._labels = {name: file_label(name) for name in cells}
        self.content = pickled((subject, cells, WORKER_SET_UP))

    def as_if_here(self, outcome: Outcome) -> Outcome:
        """Only this process knows which files are cells."""
        reason = outcome.reason
        for name, label in self._labels.items() if reason else ():
            reason = reason.replace(name, label)
        return outcome._replace(reason=reason)


def measure_batch(content: bytes, configs: bytes) -> dict[int, Outcome]:
    """Runs in a worker."""
    subject, cells, set_up = pickle.loads(content)
    linecache.cache.update(cells)
    for step in set_up:
        step()
    return {at: subject.measure(config) for at, config in pickle.loads(configs).items()}
