"""%msopgen: generate a project from an operator definition."""

from IPython.core.magic import Magics, line_magic, magics_class

from msot_jupyter.interfaces.cli import gen
from msot_jupyter.interfaces.magics.common import MagicParser, refusing

_PARSER = MagicParser("%msopgen")
_PARSER.add_argument("command", nargs="?", choices=["gen"], help="as in `msopgen gen`; it may be left out")
gen.add_arguments(_PARSER)


@magics_class
class MsopgenMagics(Magics):
    @line_magic
    @_PARSER.documents
    def msopgen(self, line: str) -> None:
        """Turn an msOpGen operator definition into a working model, with its tiling, test and notebook.

            %msopgen -i add_custom.json -c ai_core-ascend910b1 -out AddCustom

        With -lan cpp it also writes the Ascend C project. No existing file is overwritten.
        """
        args = _PARSER.parse_line(line)
        with refusing():
            gen.run(args)
