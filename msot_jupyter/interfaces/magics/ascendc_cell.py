"""%%ascendc: compile a cell of Ascend C."""

import re
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from io import StringIO
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.display import display

from msot_jupyter.errors.places import cell_label
from msot_jupyter.hardware.chips import find_chip
from msot_jupyter.interfaces.magics.common import MagicParser, bind, check_name, refusing, users_errors
from msot_jupyter.interfaces.magics.compare import add_baseline_option, find_baseline, show
from msot_jupyter.interfaces.magics.model_cell import add_cell_options
from msot_jupyter.interfaces.options import add_compiler_options, definitions, model_options
from msot_jupyter.model.surroundings import Surroundings, current, surrounded
from msot_jupyter.model.variant import Variant
from msot_jupyter.profile import Profile

_MOST_SHOWN = 4  # launches of one program

_PARSER = MagicParser("%%ascendc")
_PARSER.add_argument(
    "name", nargs="?", metavar="NAME", help="the variable that gets the last launch of `main`"
)
add_compiler_options(_PARSER)
add_cell_options(_PARSER)
add_baseline_option(_PARSER)
_PARSER.add_argument(
    "--vary",
    action="append",
    metavar="NAME=A,B",
    help="build the cell for each value of a macro, a constant or a tunable line; repeat it for combinations",
)


def _first_kernel(cell: str) -> str:
    """It tells this cell from others in findings and comparisons."""
    found = re.search(r"__global__.*?\bvoid\s+(\w+)", cell, re.DOTALL)
    return found[1] if found else ""


def _best_run(module: Any, name: str | None, configs: list[dict[str, Any]]) -> Profile:
    """A program is timed by its last launch. Only the winner prints."""
    from msot_jupyter.interfaces.magics.vary import best_of
    from msot_jupyter.tuning.trial import Function

    def run() -> Profile | None:
        with nullcontext() if current().writes_files else redirect_stdout(StringIO()):
            return next(reversed(module.main()), None)

    with surrounded(Surroundings(name)):
        return best_of(name or "main", Function(run, in_source=set(configs[0])), configs)


@magics_class
class AscendcMagics(Magics):
    shell: Any

    @cell_magic
    @_PARSER.documents
    def ascendc(self, line: str, cell: str) -> None:
        """Compile the cell as Ascend C, and make each __global__ function a variable of the notebook.

            %%ascendc -D TILE=4096
            #include "kernel_operator.h"
            extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) { ... }

        Then `add[48](x, y, z, x.size)` launches it on numpy arrays, fills z and gives a Profile.
        If the cell has a `main`, that runs now, and its launches are shown.
        With --vary TILE=2048,8192, `main` or each launch tries every value, and shows the ranking.
        """
        from msot_jupyter.ascendc.compiler import Source, build
        from msot_jupyter.ascendc.module import MainError, Module
        from msot_jupyter.interfaces.magics.vary import parse_choices
        from msot_jupyter.tuning.configs import combinations
        from msot_jupyter.tuning.decorator import Tuned

        args = _PARSER.parse_line(line)
        with refusing():
            options, configs = model_options(args), combinations(parse_choices(args.vary or ()))
            defaults = {"chip": find_chip(self.shell.magics_manager.registry["KppMagics"].chip)}
        check_name(self.shell, args.name)
        baseline = find_baseline(self.shell, args.baseline, args.name)
        label = cell_label([f"%%ascendc {args.name or _first_kernel(cell)}"])
        with users_errors():
            # The magic's line counts as line 1, as it does in the editor.
            source, first = Source(label, f"\n{cell}"), Variant(configs[0])
            binary = build([source], definitions(args), args.include, variant=first)
            module = Module(binary, options, defaults)
        for unused in sorted(first.values.keys() - first.used):
            raise UsageError(f"--vary: the cell has no macro, constant or tunable line called `{unused}`")
        if not binary.has_main and (args.name or baseline):
            raise UsageError(
                "NAME and --baseline are for a cell with a `main`; launch a kernel to get a Profile"
            )
        if args.name in module.kernels:
            raise UsageError(f"`{args.name}` is a kernel of the cell; choose another name for the Profile")
        self.shell.push(
            {name: Tuned(one, configs, None) if args.vary else one for name, one in module.kernels.items()}
        )
        if not binary.has_main:
            if not args.quiet:
                print(
                    "\n".join(kernel.usage for kernel in module.kernels.values()) or "The cell has no kernel."
                )
            return

        if args.vary:
            best = _best_run(module, args.name, configs)
            bind(self.shell, args.name, best)
            if best.sweep and not args.quiet:
                display(best.sweep.view(baseline))
            return

        def report(profiles: Sequence[Profile]) -> None:
            for profile in profiles:
                bind(self.shell, args.name if profile is profiles[-1] else None, profile)
            if len(profiles) > _MOST_SHOWN and not args.quiet:
                print(f"The program made {len(profiles):,} launches. These are the last {_MOST_SHOWN}.")
            for profile in () if args.quiet else profiles[-_MOST_SHOWN:]:
                show(profile, baseline)

        with users_errors(), surrounded(Surroundings(args.name)):
            try:
                report(module.main())
            except MainError as error:  # its findings may tell why
                report(error.profiles)
                raise
