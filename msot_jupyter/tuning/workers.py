"""Measures configurations: here at first, and through joblib once that is seen to pay."""

import linecache
import sys
import time
from collections.abc import Generator, Sequence
from typing import Any

from msot_jupyter import stand_ins
from msot_jupyter.analysis.trials import Config, Outcome
from msot_jupyter.model.places import file_label
from msot_jupyter.tuning.trial import Subject

WORTH_WORKERS_SECONDS = 3.0  # of work left. Starting them takes about one
_SAMPLE_SECONDS = 0.3  # the first runs pay for imports, so they say little of the rest
_BATCH_SECONDS = 0.25  # long enough to hide the sending; short, since an interrupt loses it
_LARGEST_BATCH = 50

Measured = tuple[int, Outcome]


def measure_all(subject: Subject, configs: Sequence[Config]) -> Generator[Measured, None, None]:
    """Each configuration's number and outcome, in no fixed order."""
    left = dict.fromkeys(range(len(configs)))
    start, may_share, backend_chosen = time.monotonic(), True, _backend_is_chosen()
    known: Measured | None = None
    for at, config in enumerate(configs):
        if at not in left:
            continue
        outcome = subject.measure(config)
        del left[at]
        yield at, outcome
        if known is None or known[1].reason:
            known = at, outcome
        spent = time.monotonic() - start
        each = spent / (at + 1)
        pays = spent > _SAMPLE_SECONDS and each * len(left) > WORTH_WORKERS_SECONDS
        if may_share and len(left) > 1 and (pays or backend_chosen):
            may_share = False
            try:
                for number, outcome in _in_workers(subject, configs, list(left), known, each):
                    del left[number]
                    yield number, outcome
            except Exception as error:  # noqa: BLE001 - whatever it is, this process can do the work
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                print(f"The sweep goes on without workers. {cause}", file=sys.stderr)


def _backend_is_chosen() -> bool:
    """By `with joblib.parallel_config(...)`. A short sweep need not import joblib to know."""
    if "joblib" not in sys.modules:
        return False
    from joblib.parallel import LokyBackend, get_active_backend

    backend, jobs = get_active_backend()
    return jobs is not None or not isinstance(backend, LokyBackend)


def _in_workers(
    subject: Subject, configs: Sequence[Config], numbers: list[int], known: Measured, seconds_each: float
) -> Generator[Measured, None, None]:
    """`known` was measured here. A worker must find the same, or it has other code or data than we do."""
    import cloudpickle
    import joblib

    jobs = joblib.parallel.get_active_backend()[1] or -1
    workers = joblib.effective_n_jobs(jobs)
    if workers == 1:
        return
    # Cells are in no file. Workers need their text to name tensors and lines as this process does.
    cells = {name: entry for name, entry in linecache.cache.copy().items() if file_label(name) != name}
    labels = {name: file_label(name) for name in cells if len(cells[name]) > 1 and cells[name][1] is None}
    parcel = cloudpickle.dumps((subject, {name: cells[name] for name in labels}, "mskpp" in sys.modules))
    size = max(1, min(int(_BATCH_SECONDS / seconds_each), len(numbers) // (4 * workers), _LARGEST_BATCH))
    batches = [[known[0]], *(numbers[at : at + size] for at in range(0, len(numbers), size))]
    tasks = (
        joblib.delayed(_measure_batch)(parcel, cloudpickle.dumps({at: configs[at] for at in batch}))
        for batch in batches
    )
    results = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)(tasks)
    waiting: dict[int, Outcome] = {}
    trusted = False
    for batch in results:
        waiting |= {at: _relabelled(outcome, labels) for at, outcome in batch.items()}
        if known[0] in waiting:
            trusted = waiting.pop(known[0]) == known[1]
            if not trusted:
                results.throw(RuntimeError("a worker's result differs from this process's"))
        while trusted and waiting:
            yield waiting.popitem()


def _relabelled(outcome: Outcome, labels: dict[str, str]) -> Outcome:
    reason = outcome.reason
    for name, label in labels.items() if reason else ():
        reason = reason.replace(name, label)
    return outcome._replace(reason=reason)


def _measure_batch(parcel: bytes, configs: bytes) -> dict[int, Outcome]:
    """Runs in a worker."""
    import cloudpickle

    subject: Subject
    cells: dict[str, Any]
    subject, cells, has_stand_ins = cloudpickle.loads(parcel)
    linecache.cache.update(cells)
    if has_stand_ins:
        stand_ins.install()
    return {at: subject.measure(config) for at, config in cloudpickle.loads(configs).items()}
