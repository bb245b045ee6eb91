"""Wraps statements on UB tensors in kernels, so that one build serves many cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msot_jupyter import ascendc

_TYPES = {"float32": "float", "float16": "half"}
random = np.random.default_rng(0)


def uniform(low: float, high: float, *shape: int, dtype="f4") -> NDArray:
    return random.uniform(low, high, shape).astype(dtype)


@dataclass
class Case:
    """`code` sees each array as a LocalTensor of its name, and `tmp`."""

    name: str
    code: str
    inputs: dict[str, NDArray]
    expected: dict[str, NDArray]
    tolerance: float = 2e-6

    def source(self) -> str:
        arrays = self.expected | self.inputs
        declare, load, save = [], [], []
        for name, array in arrays.items():
            kind = _TYPES.get(array.dtype.name, f"{array.dtype.name}_t")
            size = f"DataCopyExtParams(1, {array.nbytes}, 0, 0, 0)"
            declare.append(
                f"GlobalTensor<{kind}> {name}_gm; {name}_gm.SetGlobalBuffer(({kind}*){name}_at);"
                f"auto {name} = ub.Alloc<{kind}>({array.size});"
            )
            if name in self.inputs:
                load.append(f"DataCopyPad({name}, {name}_gm, {size}, DataCopyPadExtParams<{kind}>());")
            if name in self.expected:
                save.append(f"DataCopyPad({name}_gm, {name}, {size});")
        parameters = ", ".join(f"GM_ADDR {name}_at" for name in arrays)
        lines = [
            f"__global__ __vector__ void {self.name}({parameters}) {{",
            "LocalMemAllocator<> ub; auto tmp = ub.Alloc<uint8_t>(1024);",
            *(*declare, *load, "PipeBarrier<PIPE_ALL>();", self.code, "PipeBarrier<PIPE_ALL>();", *save, "}"),
        ]
        return "\n".join(lines)

    def launch(self, module):
        arrays = {name: np.zeros_like(array) for name, array in self.expected.items()}
        arrays |= {name: array.copy() for name, array in self.inputs.items()}
        return getattr(module, self.name)[1](*arrays.values()), arrays

    def check(self, module) -> None:
        profile, arrays = self.launch(module)
        for name, expected in self.expected.items():
            tolerance = self.tolerance if expected.itemsize > 2 else max(self.tolerance, 2e-3)
            got, wanted = (array.astype(np.float64) for array in (arrays[name], expected))
            np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=name)
        errors = profile.check().query("severity == 'error'").message
        assert list(errors) == []


def compiled(cases: Sequence[Case]):
    head = '#include "kernel_operator.h"\n#include "tiling/tiling_api.h"\nusing namespace AscendC;\n'
    return ascendc.compile(head + "\n".join(case.source() for case in cases))
