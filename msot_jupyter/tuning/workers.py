"""Measures configurations in this process, and moves to joblib's workers if enough work is left."""

import os
import sys
import time
import warnings
from collections.abc import Generator, Sequence

from msot_jupyter.analysis.trials import Config, Outcome
from msot_jupyter.tuning.trial import Subject

WORTH_WORKERS_SECONDS = 3.0  # of work left. Starting them takes about one
_SAMPLE_SECONDS = 0.3  # the first runs pay for imports, so they say little of the rest
_BATCH_SECONDS = 0.25  # long enough to outweigh the messages, and short since an interrupt loses it
_LARGEST_BATCH = 50
# A worker may lack a name, module or file, so a configuration that fails like this is run again here.
_WORKERS_OWN_FAULTS = ("NameError", "ImportError", "ModuleNotFoundError", "FileNotFoundError", "MemoryError")
# For the workers' glibc. Otherwise a quarter of their time goes to faulting the same pages in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 28), "MALLOC_TRIM_THRESHOLD_": str(1 << 29)}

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
                with warnings.catch_warnings():
                    # joblib replaces a worker that a large model has made grow. No result is lost.
                    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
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
    import joblib

    from msot_jupyter.tuning.parcel import Parcel, measure_batch, pickled

    jobs = joblib.parallel.get_active_backend()[1] or -1
    workers = joblib.effective_n_jobs(jobs)
    if workers == 1:
        return
    parcel = Parcel(subject)
    size = max(1, min(int(_BATCH_SECONDS / seconds_each), len(numbers) // (4 * workers), _LARGEST_BATCH))
    batches = [[known[0]], *(numbers[at : at + size] for at in range(0, len(numbers), size))]
    tasks = (
        joblib.delayed(measure_batch)(parcel.content, pickled({at: configs[at] for at in batch}))
        for batch in batches
    )
    added = _KEEP_FREED_MEMORY.keys() - os.environ.keys()
    os.environ.update({name: _KEEP_FREED_MEMORY[name] for name in added})
    try:
        results = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)(tasks)
    finally:
        for name in added:
            os.environ.pop(name, None)
    waiting: dict[int, Outcome] = {}
    trusted = False
    for batch in results:
        waiting |= {at: parcel.as_if_here(outcome) for at, outcome in batch.items()}
        if known[0] in waiting:
            trusted = waiting.pop(known[0]) == known[1]
            if not trusted:
                results.throw(RuntimeError("a worker's result differs from this process's"))
        while trusted and waiting:
            number, outcome = waiting.popitem()
            if not outcome.reason.startswith(_WORKERS_OWN_FAULTS):
                yield number, outcome
