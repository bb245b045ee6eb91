"""Opens what `msprof op`, msKPP or `Profile.save` wrote."""

from contextlib import closing
from os import PathLike

from msot_jupyter.analysis.run import Run
from msot_jupyter.profile import Profile
from msot_jupyter.progress import ProgressBar


def read(path: str | PathLike[str], kernel: str | None = None) -> Profile:
    """A Profile of a folder, a single file or a zip, recognised by its content.

    It opens the results of `msprof op` on a device and in the simulator, msKPP's output, a saved Profile
    and any Chrome trace. If a folder holds several kernels or launches, the error lists them, and `kernel`
    picks one by its name or a part of it.
    """
    from msot_jupyter.formats.read import read_trace

    with closing(ProgressBar("Reading", "MB", 1e6)) as bar:
        return Profile(Run(read_trace(path, kernel, bar.advance)))
