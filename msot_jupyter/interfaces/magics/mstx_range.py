"""%%mstx_range: run a cell as one range of a model."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class

from msot_jupyter.analysis.scope import range_names
from msot_jupyter.hardware.chips import find_chip
from msot_jupyter.interfaces.magics.common import MagicParser, bind, check_name, refusing
from msot_jupyter.interfaces.magics.compare import add_baseline_option, find_baseline, show
from msot_jupyter.interfaces.magics.model_cell import ModelCell, add_cell_options
from msot_jupyter.interfaces.magics.steps import STEPS, Step, restore_tensors, tensor_variables
from msot_jupyter.interfaces.options import model_options
from msot_jupyter.profile import Profile
from msot_jupyter.views.lifetime import running_cell

_PARSER = MagicParser("%%mstx_range")
_PARSER.add_argument("label", metavar="LABEL", help="the range's name; quote it if it has spaces")
_PARSER.add_argument("--on", metavar="NAME", help="continue the model NAME, or start it")
add_cell_options(_PARSER)
add_baseline_option(_PARSER)


@magics_class
class RangeMagics(Magics):
    shell: Any

    @cell_magic
    @_PARSER.documents
    def mstx_range(self, line: str, cell: str) -> None:
        """Run the cell as a model inside an msTX range, and show that range.

        With --on, cells build one model, range by range, and share its tensors:

            %%mstx_range copy-in --on lesson
            x = Tensor("UB")
            x.load(Tensor("GM", "FP16", [8192], "ND"))

            %%mstx_range compute --on lesson
            vexp(x, x)()

        Running such a cell again winds the model back to before its range, and drops the later ones.
        """
        args = _PARSER.parse_line(line)
        check_name(self.shell, args.on)
        baseline = find_baseline(self.shell, args.baseline, args.on)
        steps = self._steps_of(args.on)
        with refusing():
            options = model_options(args)
            default_chip = find_chip(self.shell.magics_manager.registry["KppMagics"].chip)
        defaults = steps[-1].options if steps else {"chip": default_chip}
        cell_id = running_cell()
        again = [
            step.label == args.label or (cell_id is not None and step.cell_id == cell_id) for step in steps
        ]
        at = again.index(True) if any(again) else len(steps)
        kept, dropped = steps[:at], steps[at:]

        model = ModelCell(self.shell, f"%%mstx_range {line}".strip(), cell)
        namespace = self.shell.user_ns
        on_failure = tensor_variables(namespace)
        if dropped:
            restore_tensors(namespace, dropped[0].variables)
        before = tensor_variables(namespace)
        try:
            continues = kept[-1].recorder if kept else None
            profile = model.run(
                args.on or args.label, options, defaults, range_label=args.label, continues=continues
            )
            bind(self.shell, args.on, profile)
        except BaseException:
            restore_tensors(namespace, on_failure)
            raise
        if model.recorder:
            STEPS[profile] = [*kept, Step(model.recorder, defaults | options, args.label, cell_id, before)]
        if dropped[1:]:
            later = ", ".join(repr(step.label) for step in dropped[1:])
            print(
                f"`{args.on}` is wound back to before {args.label!r}, which dropped {later}. "
                "Run those cells again."
            )
        if not args.quiet:
            show(_range_of(profile, args.label), baseline and _range_of(baseline, args.label))

    def _steps_of(self, name: str | None) -> list[Step]:
        if name not in self.shell.user_ns:
            return []
        steps = STEPS.get(self.shell.user_ns[name])
        if steps is None:
            raise UsageError(
                f"`{name}` cannot be continued: only a model that %%kpp or %%mstx_range opened can"
            )
        return steps


def _range_of(profile: Profile, label: str) -> Profile:
    """That range of the profile, or all of it if there is no such range."""
    return profile.within(label) if label in range_names(profile.run) else profile
