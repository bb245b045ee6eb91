import pytest


@pytest.fixture
def model(shell, cell):
    """Runs a body as a quiet %%kpp cell, and gives its Profile."""

    def run(body, name="demo", options="--timing mskpp"):
        cell(f"%%kpp {name} --quiet {options}\n{body}")
        return shell.user_ns[name]

    return run
