"""Chip: a recording with msKPP's arguments and files."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from msot_jupyter.errors import ModelTypeError
from msot_jupyter.hardware.chips import ChipSpec
from msot_jupyter.model.output_folder import OutputFolder
from msot_jupyter.model.recording import Recording
from msot_jupyter.model.tracing.traced import as_bool
from msot_jupyter.profile import Profile

if TYPE_CHECKING:
    from msot_jupyter.formats.mskpp_output import Measured


class Chip(Recording):
    """Everything under `with Chip(...) as chip:` is one model. Afterwards `chip.profile` has the result.

    Parameters
    ----------
    name
        An Atlas A2 or A3 chip, such as "Ascend910B1", in any letter case; or a ChipSpec.
    debug_mode
        Write no files, and on a deadlock list every blocked pipe.
    timing
        "device" estimates what `msprof op` would measure. "mskpp" gives msKPP's figures, and is the
        default for `mskpp.Chip`.
    sync
        With "auto" (the default), data orders the pipes of a core. With "manual", only flags and barriers do.
    cache
        What L2 holds at launch: "cold" (the default), "warm", "in_model" or "bypass"; or a dict of these by
        the name of a tensor, with "*" for the rest.
    """

    def __init__(
        self,
        name: str | ChipSpec | None = None,
        debug_mode: bool = False,
        *,
        timing: str | None = None,
        sync: str | None = None,
        cache: str | Mapping[str, str] | None = None,
    ) -> None:
        super().__init__("model", chip=name, timing=timing, sync=sync, cache=cache)
        self.debug_mode = bool(as_bool(debug_mode, "debug_mode"))
        self.need_trace = self.need_metrics = False
        self._measured: Measured | None = None
        self._folder: OutputFolder | None = None

    @property
    def chip_name(self) -> str:
        return self.settings.chip.name

    @property
    def output_dir(self) -> str:
        """The folder for msKPP's files. It is "" before the `with` block."""
        if self._folder is None:
            return ""
        return str(self._folder.proposed if self.debug_mode else self._folder.path)

    def enable_trace(self) -> None:
        """Write trace.json to `output_dir`."""
        self.need_trace = True

    def enable_metrics(self) -> None:
        """Write Pipe_statistic.csv, Instruction_statistic.csv and a pie chart to `output_dir`."""
        self.need_metrics = True

    def set_cache_hit_ratio(self, config: Mapping[str, float]) -> None:
        """`{"cache_hit_ratio": r}`: the share of GM traffic that L2 serves, 0 to 1. Overrides `cache`."""
        if not isinstance(config, Mapping) or config.get("cache_hit_ratio") is None:
            raise ModelTypeError(
                f'set_cache_hit_ratio takes {{"cache_hit_ratio": 0.6}} or the like, not {config!r}'
            )
        self.settings = replace(self.settings, hit_ratio=config["cache_hit_ratio"])

    def set_prof_summary_path(self, file_path: str | PathLike[str]) -> None:
        """Add the times of a measured PipeUtilization.csv to Pipe_statistic.csv."""
        from msot_jupyter.formats.mskpp_output import read_prof_summary

        self._measured = read_prof_summary(str(file_path))

    def disable_instr_log(self) -> None:
        """msKPP logs every instruction unless this is called. Here there is no such log."""

    def begin(self) -> None:
        super().begin()
        self._folder = OutputFolder(self.surroundings.output_parent)

    def _write_files(self, profile: Profile) -> None:
        wanted = (self.need_trace or self.need_metrics) and self.surroundings.writes_files
        if self.debug_mode or not wanted:
            return
        from msot_jupyter.formats import mskpp_output

        if self.need_trace:
            mskpp_output.write_trace(profile.run.trace, self.output_dir)
        if self.need_metrics:
            mskpp_output.write_metrics(profile.run.trace, self.output_dir, self._measured)
        self.surroundings.folders.append(self.output_dir)
