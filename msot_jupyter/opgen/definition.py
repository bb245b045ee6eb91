"""An operator, as its definition file describes it."""

import re
from dataclasses import dataclass
from typing import Any


class DefinitionError(ValueError):
    """A definition file is malformed. The message has the file, the line or key, and the cure."""


@dataclass(frozen=True)
class TensorDef:
    name: str
    presence: str  # required, optional or dynamic
    # Item i of every tensor's dtypes and formats together make the supported combination i.
    dtypes: tuple[str, ...]
    formats: tuple[str, ...]


@dataclass(frozen=True)
class AttributeDef:
    name: str
    presence: str  # required or optional
    type: str
    default: Any  # of the attribute's type, or None


@dataclass(frozen=True)
class OperatorDef:
    name: str
    inputs: tuple[TensorDef, ...]
    outputs: tuple[TensorDef, ...]
    attributes: tuple[AttributeDef, ...]

    @property
    def kernel_name(self) -> str:
        """As CANN derives it: NLLLoss gives nll_loss, and Conv2D conv2_d."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.name).lower()

    def overwritten_by(self, output: TensorDef) -> TensorDef | None:
        """An output that is named like an input is computed in its place."""
        return next((tensor for tensor in self.inputs if tensor.name == output.name), None)
