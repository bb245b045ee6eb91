"""%msprof: open a profile's files."""

from typing import Any

from IPython.core.magic import Magics, line_magic, magics_class
from IPython.display import display

from msot_jupyter.interfaces.magics.common import MagicParser, bind, check_name, refusing
from msot_jupyter.profile import read

_PARSER = MagicParser("%msprof")
_PARSER.add_argument(
    "path", metavar="PATH", help="a folder, one of its files, or a zip; quote it if it has spaces"
)
_PARSER.add_argument("name", nargs="?", metavar="NAME", help="the variable that gets the Profile")
_PARSER.add_argument("--kernel", help="which of several kernels or launches: its name, or a part of it")
_PARSER.add_argument("--quiet", action="store_true", help="show nothing")


@magics_class
class MsprofMagics(Magics):
    shell: Any

    @line_magic
    @_PARSER.documents
    def msprof(self, line: str) -> None:
        """Open the results of `msprof op`, and show them in the same views as a model.

            %msprof OPPROF_20250304172135_UZXJVIHHTTNZFAJD measured

        It also opens the simulator's results, msKPP's output, a saved Profile and any Chrome trace.
        NAME becomes a Profile: try NAME.pipes, or compare(model, NAME).
        """
        args = _PARSER.parse_line(line)
        check_name(self.shell, args.name)
        with refusing():
            profile = read(args.path, args.kernel)
        bind(self.shell, args.name, profile)
        if not args.quiet:
            display(profile)
