"""Times each feature through Python, the magics and the command line, on an input not used elsewhere.

The magics run in plain IPython, so they print text; the widgets have benchmarks of their own.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

MODEL = """from msot_jupyter import ops
result = ops.softmax([{rows}, 1531], "BF16", chip="Ascend910B3", tile={tile})
"""
ROWS = (400, 40_000, 400_000)
TENSOR = {"type": ["bf16"], "format": ["ND"]}
# For each feature: Python, a magic and a command. SOURCE stands for the model.
FEATURES = {
    "simulate": ("SOURCE", "%%kpp --quiet\nSOURCE", "run --quiet model.py"),
    "check": ("SOURCE\nresult.check()", "%%kpp\nSOURCE", "check model.py"),
    "open": ("repr(read('saved'))", "%msprof saved", "view saved"),
    "page": ("read('saved').to_html('a.html')", None, "view saved -o b.html"),
    "compare": (
        "repr(compare(read('saved'), read('saved')))",
        "a, b = read('saved'), read('saved')\n%kpp_compare a b",
        "compare saved saved",
    ),
    "tune, 4 tiles": (
        "sweep(ops.softmax, shape=[[ROWS, 1531]], dtype='BF16', tile=[2048, 4096, 6144, 8192])",
        "%%kpp --quiet --vary TILE=2048,4096,6144,8192\nops.softmax([ROWS, 1531], 'BF16', tile=TILE)",
        None,
    ),
    "generate": (
        "from msot_jupyter.opgen import generate\ngenerate('op.json', output='p1')",
        "%msopgen -i op.json -out p2",
        "gen -i op.json -out p3",
    ),
}


def seconds(shell: InteractiveShell, way: int, text: str | None) -> str:
    if text is None:
        return "–"
    start = time.perf_counter()
    if way == 2:
        subprocess.run(
            [Path(sys.executable).with_name("msot"), *text.split()], check=True, capture_output=True
        )
    else:
        with redirect_stdout(io.StringIO()):
            shell.run_cell(text).raise_error()
    return f"{time.perf_counter() - start:.2f}"


def main() -> None:
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "msot_jupyter")
    for rows in ROWS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            source = MODEL.format(rows=rows, tile=4096)
            Path("model.py").write_text(source)
            tensors = {"input_desc": [{"name": "x", **TENSOR}], "output_desc": [{"name": "y", **TENSOR}]}
            operators = [{"op": f"Scale{at}", **tensors} for at in range(max(rows // 4000, 1))]
            Path("op.json").write_text(json.dumps(operators))
            shell.run_cell(f"ROWS = {rows}\n{source}\nresult.save('saved')").raise_error()
            count = len(shell.user_ns["result"].events)
            print(f"{count:,} instructions; {len(operators)} operators to generate")
            for feature, ways in FEATURES.items():
                texts = [text and text.replace("SOURCE", source) for text in ways]
                print(
                    f"  {feature:14}",
                    " / ".join(seconds(shell, *way) for way in enumerate(texts)),
                    flush=True,
                )


if __name__ == "__main__":
    main()
