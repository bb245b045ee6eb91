"""each_tile and each_core: loops whose body is traced with every index at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from sys import _getframe
from types import FrameType
from typing import Any

from msot_jupyter.errors import ModelError
from msot_jupyter.errors.places import Place
from msot_jupyter.ir.builder import ROW, SITE_BITS
from msot_jupyter.ir.limits import MAX_CORES, MAX_LOOP_DEPTH
from msot_jupyter.model.cores import Core, check_kind
from msot_jupyter.model.operand import Operand
from msot_jupyter.model.recorder import Recorder, open_recorder
from msot_jupyter.model.tracing.body import Body
from msot_jupyter.model.tracing.carrying import entry_specs, leave_specs, settle_specs
from msot_jupyter.model.tracing.for_statement import check_iterated_directly, for_statement
from msot_jupyter.model.tracing.skipping import check_skipped_passes
from msot_jupyter.model.tracing.traced import Int, Level, Traced, as_int, settle
from msot_jupyter.model.tracing.variables import Snapshot, looping_frames
from msot_jupyter.model.tracing.varying import same

# A shape that is handed on from pass to pass settles in two or three traces, or never.
_MAX_TRACES = 8
_CURE = "compute it from the index, as in `at = i * TILE`; write results in place; or loop with range"


def each_tile(n: Int) -> Iterable[Any]:
    """Like `range(n)`, but the body is traced with every pass at once, which is far faster.

    The index takes part in arithmetic, slices, sizes and counts, with `np.minimum`, `np.maximum` and
    `np.where` in place of `if`. Loops nest. A Python variable cannot be carried from pass to pass.
    """
    return _Passes(as_int(n, "the count of each_tile"), None)


def each_core(n: Int, kind: str) -> Iterable[Any]:
    """Like `each_tile`, with pass `i` on core `AIC<i>` or `AIV<i>`. `kind` is "AIC" or "AIV"."""
    count = as_int(n, "the count of each_core")
    if not isinstance(count, Traced) and count > MAX_CORES:
        raise ModelError(f"each_core({count}) is past the limit of {MAX_CORES:,} cores")
    return _Passes(count, check_kind(kind))


@dataclass(frozen=True, eq=False)
class _Passes:
    """Like a range, it can be looped over again."""

    count: Int
    core_kind: str | None

    def __iter__(self) -> Iterator[Traced]:
        check_iterated_directly(_getframe(1))
        return _traced(settle(self.count), self.core_kind)


def _traced(count: Int, core_kind: str | None) -> Iterator[Traced]:
    recorder = open_recorder()
    recorder.check_usable()
    frames = looping_frames(_getframe(1))
    place = for_statement(frames[-1])
    loop = _Loop(recorder, _level(recorder.body, count), frames, place)
    if loop.level.size == 0:
        return
    outer_core = recorder.core
    try:
        while loop.begin_trace():
            if core_kind:
                recorder.select_core(Core(core_kind, loop.level.index).number(recorder))
            yield loop.level.index
            recorder.select_core(outer_core)
            loop.end_trace()
        loop.finish()
    except BaseException:
        loop.abandon()
        raise


def _level(outer: Body | None, count: Int) -> Level:
    """The same Level as in the outer loop's last trace, so that its arithmetic is remembered."""
    if outer is None:
        return Level(None, count)
    if outer.level.depth >= MAX_LOOP_DEPTH:
        raise ModelError(f"traced loops nest deeper than the limit of {MAX_LOOP_DEPTH}")
    name, known = outer.next_name(), outer.level.children
    if name not in known or not same(known[name].count, count):
        known[name] = Level(outer.level, count)
    return known[name]


class _Loop:
    """Traces a body, traces it again to see that nothing changes, and again while shapes are handed on."""

    def __init__(self, recorder: Recorder, level: Level, frames: list[FrameType], place: Place) -> None:
        self.recorder, self.level, self.frames, self.place = recorder, level, frames, place
        self.outer = recorder.body
        self.needs_check = recorder.checks_loops and not (self.outer and self.outer.is_hasty)
        self.bodies: list[Body] = []
        self.is_settled = False
        self.before: dict[Operand, Any] = {}  # the Specs of written tensors before the loop
        self.entry: dict[Operand, Any] = {}  # and as each trace begins
        self.first_left: dict[Operand, Any] = {}  # and as the first one ends
        self.variables: Snapshot  # after the first trace
        recorder.flush()
        recorder.enter(frames[-1])
        self.site = recorder.site_base + place.offset
        self.pushed = recorder.pushed.copy()
        self.outer_state = (
            recorder.rows,
            recorder.known_declarations,
            recorder.known_cuts,
            recorder.known_issues,
        )
        may_skip = recorder.checks_loops and self.outer and not level.always_runs
        self.when_skipped = Snapshot(frames) if may_skip else None

    def begin_trace(self) -> bool:
        if self.is_settled:
            return False
        if len(self.bodies) == _MAX_TRACES:
            raise ModelError(
                "a tensor's shape keeps changing from pass to pass; loop with range", [self.place]
            )
        recorder = self.recorder
        body = Body(self.level, self.outer, is_first=not self.bodies)
        if self.bodies:
            body.born, body.first_trace = self.bodies[-1].born, self.bodies[0]
        for tensor, spec in self.entry.items():
            tensor._spec = spec
        self.bodies.append(body)
        self.level.is_open = True
        recorder.body, recorder.rows = body, body.rows
        recorder.known_declarations, recorder.known_cuts, recorder.known_issues = {}, {}, {}
        return True

    def end_trace(self) -> None:
        body = self.bodies[-1]
        self.recorder.check_usable()
        if self.recorder.body is not body:
            raise ModelError(
                "a traced loop inside this one did not run to its end; loop with range", [self.place]
            )
        body.is_open = False
        self._note_first_pass_writes(body)
        settle_specs(body)
        self.before = body.before | self.before
        self.entry = self.before | self.entry
        if self.recorder.pushed != self.pushed:
            raise ModelError(
                "range_push and range_pop must pair up within a pass of a traced loop", [self.place]
            )
        if self.needs_check and len(self.bodies) == 1:
            self.variables = Snapshot(self.frames)
            return
        if self.needs_check and len(self.bodies) == 2:
            self._check_nothing_is_carried()
        entry = entry_specs(body, self.before)
        self.is_settled = all(same(spec, self.entry[tensor]) for tensor, spec in entry.items())
        self.entry = entry

    def _note_first_pass_writes(self, body: Body) -> None:
        """After `total = mmad(a, b, total)()[0]`, later passes write the result, not what `total` was."""
        first = self.bodies[0]
        if body is first:
            self.first_left = {tensor: tensor._spec for tensor in body.written}
        for tensor, spec in self.first_left.items():
            if tensor not in body.written and not same(spec, self.before[tensor]):
                if tensor in body.read_first:
                    raise ModelError(
                        "only the first pass of a traced loop reshapes a result that every pass reads; "
                        "give the result one name, or loop with range",
                        [self.place],
                    )
                tensor._spec = spec
                body.written[tensor] = (self.level.index == 0) & first.written[tensor]

    def _check_nothing_is_carried(self) -> None:
        for name, *_ in self.variables.changes(Snapshot(self.frames)):
            raise ModelError(
                f"`{name}` is carried from one pass of a traced loop to the next; {_CURE}", [self.place]
            )
        if self.bodies[0].new_tensors != self.bodies[1].new_tensors:
            raise ModelError(
                "a tensor is declared in one pass of a traced loop and kept for the next; "
                "declare it before the loop",
                [self.place],
            )
        site = self.bodies[0].first_difference(self.bodies[1])
        if site is not None:
            site = site.values[0] if isinstance(site, Traced) else site
            raise ModelError(
                f"this depends on something carried from one pass of a traced loop to the next; {_CURE}",
                self.recorder.sites.stack(int(site) % (1 << SITE_BITS))[:1],
            )

    def finish(self) -> None:
        body, recorder = self.bodies[-1], self.recorder
        self._leave()
        recorder.rows, recorder.known_declarations, recorder.known_cuts, recorder.known_issues = (
            self.outer_state
        )
        if body.error:
            recorder.defer(body.error)
        leave_specs(body, self.before)
        self._keep_older_buffers()
        if self.when_skipped is not None:
            changes = self.when_skipped.changes(Snapshot(self.frames))
            check_skipped_passes(changes, self.level, self.place, is_first=not self.needs_check)
        for traced in self.bodies:
            traced.outer = None  # whose rows hold this one: a cycle
        if self.outer:
            self.outer.new_tensors += self.bodies[0].new_tensors
            recorder.rows += (body, self.site, *[0] * (ROW - 2))
        else:
            recorder.add_chunk(*body.unroll(recorder.flushed))
            self.level.release()

    def _keep_older_buffers(self) -> None:
        """A view or result from before the loop keeps the buffer that was the newest as the loop began."""
        first = self.bodies[0]
        for tensor, version in first.moved.items():
            if tensor not in first.born:
                version.ended = self.recorder.position()
                if self.outer:
                    self.outer.moved.setdefault(tensor, version)

    def _leave(self) -> None:
        self.level.is_open = self.bodies[-1].is_open = False
        self.recorder.body = self.outer

    def abandon(self) -> None:
        """The short cuts stay empty, so the next instruction takes the full path, which raises."""
        self._leave()
        self.recorder.abandoned = self.recorder.abandoned or self.place
        self.recorder.known_issues = {}
