"""%msprof: open a profile's files."""

from typing import Any

from IPython.core.magic import Magics, line_magic, magics_class
from IPython.display import display

from msot_jupyter.application import read_either
from msot_jupyter.interfaces.cli.view import add_reading_arguments
from msot_jupyter.interfaces.magics.common import MagicParser, bind, check_name, refusing

_PARSER = MagicParser("%msprof")
add_reading_arguments(_PARSER)
_PARSER.add_argument("name", nargs="?", metavar="NAME", help="the variable that gets the result")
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

        A whole application's profile, from plain `msprof` or torch_npu, opens as a ranking of its operators
        by the time that could be recovered. Then try NAME.kernels and NAME.operators.
        """
        args = _PARSER.parse_line(line)
        check_name(self.shell, args.name)
        with refusing():
            profile = read_either(args.path, args.kernel, args.chip)
        bind(self.shell, args.name, profile)
        if not args.quiet:
            display(profile)
