"""The cells that built a model, one after another, so that it can be continued or wound back."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from msot_jupyter.model.recorder import Recorder
from msot_jupyter.model.tensor import Tensor
from msot_jupyter.profile import Profile


@dataclass(frozen=True)
class Step:
    recorder: Recorder  # the model up to the end of this cell
    options: dict[str, Any]
    label: str | None = None  # of its range; None for a %%kpp cell
    cell_id: str | None = None
    variables: dict[str, Any] = field(default_factory=dict)  # the notebook's tensors before it ran


STEPS: WeakKeyDictionary[Profile, list[Step]] = WeakKeyDictionary()


def tensor_variables(namespace: dict[str, Any]) -> dict[str, Tensor]:
    return {name: value for name, value in namespace.items() if isinstance(value, Tensor)}


def restore_tensors(namespace: dict[str, Any], variables: dict[str, Any]) -> None:
    """Undo `x = vexp(x, y)()[0]` and the like. A variable that no longer holds a tensor is the user's."""
    namespace.update(
        {name: old for name, old in variables.items() if isinstance(namespace.get(name), Tensor)}
    )
