"""Times TileSim on the rows that it answers. device_speed.py runs this with TileSim's own Python.

It reads one row a line as JSON, and prints the seconds of CPU that the prediction took.
"""

import json
import logging
import sys
import time
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(find_spec("tilesim").submodule_search_locations[0])
NAMES = {"layer_norm": "LayerNormV3", "rms_norm": "RmsNorm", "matmul": "MatMul", "softmax": "SoftmaxV2"}
DTYPES = {"FP16": "FLOAT16", "BF16": "BF16", "FP32": "FLOAT"}


def request(row: dict[str, str]) -> dict[str, object]:
    op, args = row["op"], json.loads(row["args"])
    if op == "matmul":
        m, n, k = (args[axis] for axis in "mnk")
        inputs, output = [[m, k], [k, n]], [m, n]
    else:
        output = args["shape"]
        more = {"add": [output], "mul": [output], "rms_norm": [output[-1:]], "layer_norm": [output[-1:]] * 2}
        inputs = [output, *more.get(op, [])]
    chip, dtype = row["chip"].removeprefix("Ascend").replace("B2", "B1"), DTYPES[args["dtype"]]
    return {
        "op_name": NAMES.get(op, op.capitalize()),
        "input_shapes": inputs,
        "output_shapes": [output],
        "input_precision": [dtype] * len(inputs),
        "output_precision": [dtype],
        "accelerator": str(ROOT / "core" / "config" / "arc_config" / chip / f"{chip}.yaml"),
    }


def main() -> None:
    sys.path.insert(0, str(ROOT))
    from api.operator_api.op_latency_predict_engineering import op_latency_predict

    logging.disable()
    for line in sys.stdin:
        asked = request(json.loads(line))
        start = time.process_time()
        answer = op_latency_predict(asked)
        print(time.process_time() - start if "latency" in answer else "nan", flush=True)


if __name__ == "__main__":
    main()
