"""Chip: records the model inside it, and simulates it on the way out."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from sys import _getframe
from typing import TYPE_CHECKING, Any, Self

from msot_jupyter.errors import ModelError, ModelTypeError
from msot_jupyter.hardware.chips import DEFAULT_CHIP, ChipSpec, find_chip
from msot_jupyter.hardware.core import UNIT_OF_PATH
from msot_jupyter.ir.program import Argument, Program
from msot_jupyter.model import ranges, surroundings
from msot_jupyter.model.cores import core_around
from msot_jupyter.model.finishing import finish
from msot_jupyter.model.output_folder import OutputFolder
from msot_jupyter.model.recorder import OPEN, Recorder
from msot_jupyter.model.tracing.traced import as_bool
from msot_jupyter.profile import Profile
from msot_jupyter.simulate.run import Run
from msot_jupyter.simulate.settings import Settings

if TYPE_CHECKING:
    from msot_jupyter.formats.mskpp_output import Measured


class Chip:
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

    default_timing = "device"

    def __init__(
        self,
        name: str | ChipSpec | None = None,
        debug_mode: bool = False,
        *,
        timing: str | None = None,
        sync: str | None = None,
        cache: str | Mapping[str, str] | None = None,
    ) -> None:
        self._surroundings = surroundings.current()
        given = {"chip": name, "timing": timing, "sync": sync, "cache": cache}
        options: dict[str, Any] = {
            "chip": DEFAULT_CHIP,
            "timing": self.default_timing,
        } | self._surroundings.options
        options |= {option: value for option, value in given.items() if value is not None}
        try:
            options["chip"] = find_chip(options["chip"])
        except ValueError as error:
            raise ModelError(str(error)) from None
        self.settings = Settings(**options)
        self.debug_mode = bool(as_bool(debug_mode, "debug_mode"))
        self.model_name = self._surroundings.name or "model"
        self.need_trace = self.need_metrics = False
        self.continues: Recorder | None = None  # a finished model to go on from
        self.arguments: list[Argument] = []  # of a kernel's launch
        self.recorder: Recorder | None = None
        self._measured: Measured | None = None
        self._folder: OutputFolder | None = None
        self._profile: Profile | None = None

    @property
    def chip_name(self) -> str:
        return self.settings.chip.name

    @property
    def profile(self) -> Profile:
        if self._profile is None:
            raise ModelError("chip.profile is there once the `with` block has ended without an error")
        return self._profile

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

    def __enter__(self) -> Self:
        if self.recorder is not None and self.recorder.top is not None:
            raise ModelError("this Chip is already open; make another")
        recorder = self.recorder = Recorder(_getframe(1), self.continues)
        recorder.scope.unit_of_path = self.settings.chip.unit_of_path | UNIT_OF_PATH
        recorder.select_core(recorder.core_number(core_around()))
        self._folder, self._profile = OutputFolder(self._surroundings.output_parent), None
        self._end = self._surroundings.begin()
        self._token = OPEN.set(recorder)
        label = self._surroundings.range_label
        self._range = None if label is None else ranges.start_range(recorder, label, "default")
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        recorder = self.recorder
        assert recorder is not None
        try:
            if error_type is not None:
                self.recorder = None  # a traceback keeps this Chip, and the rows may be gigabytes
                recorder.chunks.clear()
                return
            if self._range is not None:
                ranges.end_range(self._range)
            program = finish(recorder)
        finally:
            OPEN.reset(self._token)
            recorder.close()
        self._simulate(program)

    def _simulate(self, program: Program) -> None:
        # On first use, so that loading the extension is quick.
        from msot_jupyter.simulate.deadlock import deadlock_error
        from msot_jupyter.simulate.simulation import simulate

        simulation = simulate(program, self.settings, arguments=self.arguments)
        profile = Profile(Run(simulation.trace(self.model_name), simulation))
        self._end(profile.run)
        if simulation.graph.stuck:
            error = deadlock_error(simulation.graph, every_pipe=self.debug_mode)
            self._profile = error.profile = profile
            raise error
        self._profile = profile
        self._write_files(profile)
        self._surroundings.add(profile)

    def _write_files(self, profile: Profile) -> None:
        wanted = (self.need_trace or self.need_metrics) and self._surroundings.writes_files
        if self.debug_mode or not wanted:
            return
        from msot_jupyter.formats import mskpp_output

        if self.need_trace:
            mskpp_output.write_trace(profile.run.trace, self.output_dir)
        if self.need_metrics:
            mskpp_output.write_metrics(profile.run.trace, self.output_dir, self._measured)
        self._surroundings.folders.append(self.output_dir)
