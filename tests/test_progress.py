import pytest
from IPython.utils.capture import capture_output

from msot_jupyter.views.progress import ProgressBar


@pytest.mark.parametrize(("is_watched", "outputs"), [(True, 1), (False, 0)])
def test_a_notebook_run_in_a_batch_gets_no_bar(shell, monkeypatch, is_watched, outputs):
    monkeypatch.setattr("msot_jupyter.views.progress.QUIET_SECONDS", 0)
    shell.kernel, shell.parent_header = object(), {"content": {"allow_stdin": is_watched}}
    with capture_output() as captured:
        ProgressBar("Tuning", "configurations").advance(1, 2)
    assert len(captured.outputs) == outputs
