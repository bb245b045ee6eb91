"""--vary: run a cell for each combination of some variables' values."""

import keyword
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from copy import deepcopy
from io import StringIO
from types import CodeType, FunctionType
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from msot_jupyter.analysis.trials import Config
from msot_jupyter.interfaces.magics.common import offer_names, refusing, users_errors
from msot_jupyter.interfaces.magics.model_cell import ModelCell, run_model, warn_if_overruled
from msot_jupyter.model import surroundings
from msot_jupyter.model.recorder import Recorder
from msot_jupyter.profile import Profile
from msot_jupyter.tuning.cell_code import inputs_of, without_assignments
from msot_jupyter.tuning.configs import combinations, literal
from msot_jupyter.tuning.search import search
from msot_jupyter.tuning.trial import Attempt, Subject

_EXAMPLE = "as in --vary TILE=2048,8192, with no spaces"
_COMMAS = ",\N{FULLWIDTH COMMA}"


def run_varied(
    model: ModelCell,
    varied: Sequence[str],
    name: str | None,
    options: dict[str, Any],
    defaults: dict[str, Any],
) -> Profile:
    """The best one's Profile. The notebook is left as one run of the cell with its values would leave it."""
    offer_names(model.shell, model.source)
    namespace = model.shell.user_ns
    with refusing():
        choices = parse_choices(varied)
        configs = combinations(choices)
        tree, assigned = without_assignments(model.tree, choices)
    code = model.compiled(tree)
    inputs = inputs_of(tree, code, namespace)
    around = surroundings.Surroundings(name, defaults | options)
    cell = _Cell(around, code, namespace, inputs, lent=choices.keys() - assigned)
    cell.in_source = choices.keys() - inputs
    # A name that the cell never reads may be one of the Ascend C that it launches.
    may_launch = "msot_jupyter.ascendc" in sys.modules and cell.in_source.isdisjoint(code.co_names)
    with users_errors():
        unknown = cell.unknown_names(configs) if may_launch else sorted(cell.in_source)
    for unused in unknown:
        raise UsageError(f"--vary: {_why_unused(unused, code, assigned)}")
    profile = best_of(name or "model", cell, configs)
    model.recorder = cell.recorder
    warn_if_overruled(options, profile, cell.recorder)
    return profile


def best_of(name: str, subject: Subject, configs: Sequence[Config]) -> Profile:
    """The winner's Profile, with the sweep. If there is none, the cell fails."""
    result = search(name, subject, configs)
    if result.best is None:
        if len({outcome.reason for outcome in result.trials.outcomes}) > 1:
            display(result)
        if not result.trials.failed:
            raise KeyboardInterrupt
        first = result.trials.failed[0]
        with users_errors():
            result.profile_of(first)  # if it raised, show where
        reason = f"{result.trials.label(first)}: {result.trials.outcomes[first].reason}"
        raise UsageError(f"--vary: no configuration passed its checks. {reason}")
    profile = Profile(result.profile.run)  # another, so that the two make no cycle and are freed at once
    profile.sweep = result
    return profile


def _why_unused(name: str, code: CodeType, assigned: set[str]) -> str:
    if name in code.co_names and name not in assigned:
        return f"the cell gives `{name}` a value that cannot be replaced; write a plain `{name} = ...`"
    for known in code.co_names:
        if known != name and known.lower() == name.lower():
            return f"the cell never reads a variable `{name}`; did you mean `{known}`?"
    return f"the cell never reads a variable `{name}`; a function's parameters and locals cannot be varied"


def parse_choices(varied: Sequence[str]) -> dict[str, list[Any]]:
    choices: dict[str, list[Any]] = {}
    for text in varied:
        name, _, values = (part.strip() for part in text.partition("="))
        if not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"--vary takes a variable's name and its values, {_EXAMPLE}; not {text!r}")
        if name in choices:
            raise ValueError(f"--vary names `{name}` twice; give all its values at once")
        parts = [part.strip() for part in _split(values)]
        if not all(parts):
            raise ValueError(f"--vary {text} lacks a value; write them {_EXAMPLE}")
        choices[name] = [literal(part) for part in parts]
    return choices


def _split(values: str) -> Iterator[str]:
    """At the commas that are outside brackets and quotes."""
    start, depth, quote = 0, 0, ""
    has_template = values.count("<") == values.count(">") and "<<" not in values  # as in Shape<128,256>
    openers, closers = "([{" + "<" * has_template, ")]}" + ">" * has_template
    for at, letter in enumerate(values):
        if quote:
            quote = "" if letter == quote else quote
        elif letter in "'\"":
            quote = letter
        elif letter in _COMMAS and not depth:
            yield values[start:at]
            start = at + 1
        else:
            depth += (letter in openers) - (letter in closers)
    if depth or quote:
        raise ValueError(
            f"--vary: {values} has a bracket or a quote that is not closed; quote it if it has spaces"
        )
    yield values[start:]


class _Cell(Subject):
    """It runs in the notebook's own namespace, so that the notebook's functions see the varied values."""

    def __init__(
        self,
        around: surroundings.Surroundings,
        code: CodeType,
        namespace: dict[str, Any],
        inputs: set[str],
        lent: set[str],
    ) -> None:
        """`lent` are the varied names that the cell does not assign. They are always restored."""
        super().__init__(around)
        self._code, self._lent = code, lent
        # Kept, so that a configuration which is chosen later runs on what the sweep did.
        self._inputs = {name: namespace[name] for name in inputs if name in namespace}
        # The namespace is reached through a function's globals. cloudpickle gives all the notebook's
        # functions one shared dict, so in a worker the varied values still reach them.
        self._anchor = FunctionType((lambda: None).__code__, namespace)
        self.recorder: Recorder | None = None  # of the winner

    def call(self, config: Config) -> Profile:
        namespace = self._anchor.__globals__
        # A copy, since the cell may change a list that it is given.
        namespace.update(self._inputs | deepcopy(config))
        profile, self.recorder, _ = run_model(self._code, [namespace], surroundings.current())
        return profile

    @contextmanager
    def attempting(self, attempt: Attempt) -> Iterator[None]:
        namespace = self._anchor.__globals__
        before = namespace.copy()
        # Only the winner prints. Threads share sys.stdout, so a worker that is one must leave it alone.
        is_quiet = not attempt.final and threading.current_thread() is threading.main_thread()
        try:
            with super().attempting(attempt), redirect_stdout(StringIO()) if is_quiet else nullcontext():
                yield
        finally:
            if not attempt.keep:
                self.recorder = None
            for name in self._lent if attempt.keep else {*namespace, *before}:
                if name in before:
                    namespace[name] = before[name]
                else:
                    namespace.pop(name, None)
