"""An operator's prototype, as its OpDef gives it, and the check of a call against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from msot_jupyter.ascendc.host.cann_numbers import DATA_TYPES, FORMATS
from msot_jupyter.errors import ModelError, ModelTypeError, one_of
from msot_jupyter.hardware.casts import NUMPY_TYPES
from msot_jupyter.model.tensor import Tensor

OPTIONAL, DYNAMIC = 1, 3  # of ops::Option
_BY_NUMPY_NAME = {dtype.numpy_name: number for number, dtype in DATA_TYPES.items()}
_BY_FORMAT_NAME = {name.removeprefix("FORMAT_"): number for number, name in FORMATS.items()}
_ND = _BY_FORMAT_NAME["ND"]


@dataclass(frozen=True)
class Parameter:
    """An input or an output."""

    name: str
    option: int
    follows: str
    dtypes: list[int]
    formats: list[int]
    any_dtype: bool  # its dtypes combine freely with the other parameters'
    any_format: bool
    initial: list[float]

    def dtype_in(self, combination: int) -> int:
        return self.dtypes[combination % len(self.dtypes)]

    def format_in(self, combination: int) -> int:
        if not self.formats or (self.any_format and _ND in self.formats):
            return _ND
        return self.formats[combination % len(self.formats)]


class Bound(NamedTuple):
    """A parameter in one call."""

    parameter: Parameter
    tensors: list[Any]  # arrays or GM Tensors: none if it is left out, and several in a list
    dtype: int
    format: int
    initial: float | None  # what an output is filled with, if the tiling function asks for that


class Prototype:
    def __init__(self, described: Mapping[str, Any], family: str) -> None:
        """For the chip of that family. Failing that, for the project's first chip."""
        self.type: str = described["type"]
        self.attributes: list[dict[str, Any]] = described["attributes"]
        chips = {chip["name"].lower(): chip for chip in described["chips"]}
        self.chips = list(chips)
        own: dict[str, Any] = chips.get(family) or chips.get("ascend910b") or next(iter(chips.values()), {})
        self.settings: dict[str, str] = dict(own.get("settings", ()))
        self.inputs: list[Parameter] = []
        self.outputs: list[Parameter] = []
        for side, parameters in (("inputs", self.inputs), ("outputs", self.outputs)):
            replaced = {one["name"]: one for one in own.get(side, ()) if one["dtypes"]}
            for one in described[side]:
                parameters.append(self._following(Parameter(**replaced.get(one["name"], one))))

    def _following(self, parameter: Parameter) -> Parameter:
        leader = next((one for one in self.inputs if one.name == parameter.follows), None)
        if leader is None and not parameter.dtypes:
            raise ModelError(f"{self.type} declares no DataType for `{parameter.name}`")
        if leader is None:
            return parameter
        formats = parameter.formats or leader.formats
        return replace(parameter, dtypes=leader.dtypes, any_dtype=leader.any_dtype, formats=formats)

    def __str__(self) -> str:
        tensors = [
            f"[{one.name}, ...]" if one.option == DYNAMIC else one.name for one in self.inputs + self.outputs
        ]
        named = [
            f"{one['name']}={'...' if one['required'] else repr(one['default'])}" for one in self.attributes
        ]
        return f"{self.type}({', '.join(tensors + named)})"

    def bind(self, given: Sequence[Any]) -> list[Bound]:
        """The inputs, then the outputs, in the first combination of dtypes that fits them."""
        parameters = self.inputs + self.outputs
        required = [one for one in parameters if one.option != OPTIONAL]
        if len(given) == len(required):
            values = iter(given)
            given = [None if one.option == OPTIONAL else next(values) for one in parameters]
        if len(given) != len(parameters):
            cure = "; give None for an optional one that is left out" if required != parameters else ""
            raise ModelTypeError(f"{self} takes {len(parameters)} inputs and outputs, not {len(given)}{cure}")
        members = [_members(one, value) for one, value in zip(parameters, given, strict=True)]
        dtypes = [_dtype(one, own) for one, own in zip(parameters, members, strict=True)]
        formats = [_format(own) for own in members]
        combination = self._combination(dtypes, formats)
        return [
            Bound(
                one,
                own,
                one.dtype_in(combination) if dtype is None else dtype,
                one.format_in(combination) if layout == _ND else layout,
                one.initial[combination % len(one.initial)] if one.initial else None,
            )
            for one, own, dtype, layout in zip(parameters, members, dtypes, formats, strict=True)
        ]

    def _combination(self, dtypes: list[int | None], formats: list[int]) -> int:
        parameters = self.inputs + self.outputs
        given = [(one, dtype) for one, dtype in zip(parameters, dtypes, strict=True) if dtype is not None]
        for one, dtype in given:
            if dtype not in one.dtypes:
                known = one_of(dict.fromkeys(DATA_TYPES[own].numpy_name for own in one.dtypes))
                raise ModelTypeError(
                    f"{self.type} takes `{one.name}` in {known}, not {DATA_TYPES[dtype].numpy_name}"
                )
        fitting = [
            combination
            for combination in range(max(len(one.dtypes) for one in parameters))
            if all(one.any_dtype or one.dtype_in(combination) == dtype for one, dtype in given)
        ]
        if not fitting:
            listed = ", ".join(f"{one.name} in {DATA_TYPES[dtype].numpy_name}" for one, dtype in given)
            raise ModelTypeError(f"{self.type} declares no combination of dtypes with {listed}")
        # An array has no format, so the combination nearest to those given is taken.
        return min(
            fitting,
            key=lambda at: sum(
                one.format_in(at) != own for one, own in zip(parameters, formats, strict=True)
            ),
        )

    def attribute_values(self, given: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """Each attribute's kind and value, in the declared order."""
        names = [one["name"] for one in self.attributes]
        if unknown := [name for name in given if name not in names]:
            raise ModelTypeError(f"{self} has no attribute `{unknown[0]}`")
        values = []
        for one in self.attributes:
            value = given.get(one["name"], one["default"])
            if value is None:
                raise ModelTypeError(f"{self} needs the attribute `{one['name']}`")
            if one["name"] in given and not _is_of_kind(value, one["kind"]):
                raise ModelTypeError(
                    f"the attribute `{one['name']}` is declared as {one['kind']}, not {value!r}"
                )
            values.append((one["kind"], value))
        return values


def _is_of_kind(value: Any, kind: str) -> bool:
    if kind.startswith("List"):
        is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
        return is_list and all(_is_of_kind(item, kind[4:]) for item in value)
    if isinstance(value, bool | np.bool_):
        return kind == "Bool"
    if isinstance(value, int | np.integer):
        return kind == "Float" or (kind == "Int" and -(1 << 63) <= int(value) < 1 << 63)
    return isinstance(value, {"Float": float | np.floating, "String": str}.get(kind, ()))


def _members(parameter: Parameter, value: Any) -> list[Any]:
    if value is None and parameter.option == OPTIONAL:
        return []
    is_list = parameter.option == DYNAMIC
    members = list(value) if is_list and isinstance(value, list | tuple) else [value]
    for one in members:
        if not isinstance(one, np.ndarray) and not (
            isinstance(one, Tensor) and one.dtype and one.mem_type == "GM"
        ):
            wanted = "a list of arrays" if is_list else "an array, or a GM Tensor with a dtype and a size"
            raise ModelTypeError(f"`{parameter.name}` must be {wanted}, not {type(one).__name__}")
    return members


def _dtype(parameter: Parameter, members: list[Any]) -> int | None:
    names = {(NUMPY_TYPES[str(one.dtype)] if isinstance(one, Tensor) else one.dtype).name for one in members}
    if len(names) > 1 or names - _BY_NUMPY_NAME.keys():
        raise ModelTypeError(
            f"`{parameter.name}` must have one dtype of the chip's, not {' and '.join(sorted(names))}"
        )
    return _BY_NUMPY_NAME[names.pop()] if names else None


def _format(members: list[Any]) -> int:
    name = next((one.format for one in members if isinstance(one, Tensor)), None) or "ND"
    return _BY_FORMAT_NAME[{"NZ": "FRACTAL_NZ", "FRACTAL": "FRACTAL_Z"}.get(name, name)]
