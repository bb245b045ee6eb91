"""What the generated kernel does until its arithmetic is written: every output gets the sum of the inputs.

That way it reads every input and writes every output, as the real operator will, and passes every check.
"""

from dataclasses import dataclass, replace

from msot_jupyter.opgen.definition import OperatorDef, TensorDef
from msot_jupyter.opgen.rendering import Namer
from msot_jupyter.opgen.vocabulary import MODEL_DTYPES, STAND_INS

_ADDABLE = {"FP16", "FP32", "INT16", "INT32"}
# vconv takes none of these, so the kernel is given their bits as another dtype.
VIEWS = {"BOOL": "UINT8", "UINT16": "INT16", "UINT32": "INT32", "UINT64": "INT64"}
_NUMPY_NAMES = {"FP16": "np.float16", "FP32": "np.float32", "BF16": "bfloat16", "BOOL": "np.bool_"}


def model_dtype(dtype: str) -> str:
    return MODEL_DTYPES.get(dtype) or STAND_INS[dtype]


@dataclass
class Operand:
    """An input or an output. One that is updated in place is both: two Operands with one variable."""

    name: str
    presence: str
    dtypes: tuple[str, ...]  # as a model names them
    variable: str  # the whole tensor
    argument: str  # its tile, as a parameter of compute()
    is_in_place: bool = False
    tile: str = ""  # its tile in the kernel


class Starter:
    def __init__(self, op: OperatorDef, namer: Namer) -> None:
        self._namer = namer
        self.inputs = [self._operand(tensor, tensor.name) for tensor in op.inputs]
        # An operator without outputs can only update an input.
        self.outputs = [self._output(op, tensor) for tensor in op.outputs or op.inputs[:1]]
        self.tensors = self.inputs + [output for output in self.outputs if not output.is_in_place]
        self.combinations = list(dict.fromkeys(zip(*(tensor.dtypes for tensor in self.tensors), strict=True)))
        # Ascend C is launched only with dtypes that need no stand-in.
        declared = zip(*(tensor.dtypes for tensor in op.inputs + op.outputs), strict=True)
        modelled = zip(*(tensor.dtypes for tensor in self.tensors), strict=True)
        exact = {
            own for real, own in zip(declared, modelled, strict=True) if set(real) <= MODEL_DTYPES.keys()
        }
        self.exact_combinations = [at for at, own in enumerate(self.combinations) if own in exact]
        used = sorted({dtype for combination in self.combinations for dtype in combination})
        self.numpy_types = {dtype: _NUMPY_NAMES.get(dtype, f"np.{dtype.lower()}") for dtype in used}
        self.views = {dtype: VIEWS[dtype] for dtype in used if dtype in VIEWS}
        # The sum starts from a required input, or else from zero.
        self.first = next((one for one in self.inputs if one.presence == "required"), None)
        is_uniform = all(len(set(one)) == 1 and one[0] in _ADDABLE for one in self.combinations)
        # The sum accumulates in a required output, or else in a tile of its own.
        home = next((one for one in self.outputs if one.presence == "required"), None)
        self.converts = not (is_uniform and (home or self.first))
        self.home = None if self.converts else home
        self.scratch_bytes = 16 if self.converts else 4

    def name_tiles(self) -> None:
        """Call it last, so that the user's own names get first pick."""
        for operand in self.inputs + self.outputs:
            operand.tile = self._namer.take(f"{operand.argument}_ub")

    def _operand(self, tensor: TensorDef, name: str) -> Operand:
        variable = self._namer.take(name)
        return Operand(
            tensor.name, tensor.presence, tuple(map(model_dtype, tensor.dtypes)), variable, variable
        )

    def _output(self, op: OperatorDef, tensor: TensorDef) -> Operand:
        source = op.overwritten_by(tensor)
        if source is None:
            return self._operand(tensor, tensor.name)
        output = self._operand(tensor, f"{tensor.name}_ref")
        if source.dtypes != tensor.dtypes or (source.presence == "dynamic") != (tensor.presence == "dynamic"):
            return output  # its dtype or form differs, so it cannot share the input's array
        return replace(self.inputs[op.inputs.index(source)], argument=output.argument, is_in_place=True)
