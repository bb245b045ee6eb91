"""Runs the tests, or the notebooks, of several generated projects in one process: WHAT FOLDER..."""

import json
import os
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell


def run_tests(folder, *options):
    assert pytest.main(["-q", "--assert=plain", "-p", "no:cacheprovider", *options, str(folder)]) == 0


def run_cpp_tests(folder):
    """Those that share one build of the host."""
    run_tests(folder, "-k", "_cpp and each_combination")


def run_notebooks(folder):
    shell = InteractiveShell.instance()
    for notebook in folder.glob("*.ipynb"):
        shell.reset()
        for cell in json.loads(notebook.read_text())["cells"]:
            if cell["cell_type"] == "code":
                shell.run_cell("".join(cell["source"])).raise_error()
        assert shell.user_ns["starter"].check().empty
        print(f"{notebook.name} ran")


if __name__ == "__main__":
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_ADDOPTS", None)  # the outer run's options may need plugins
    for folder in map(Path, sys.argv[2:]):
        sys.path.insert(0, str(folder))
        {"tests": run_tests, "cpp": run_cpp_tests, "notebooks": run_notebooks}[sys.argv[1]](folder)
        for file in folder.glob("*.py"):  # the next project may have modules of the same names
            sys.modules.pop(file.stem, None)
