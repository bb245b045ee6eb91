"""Runs a launch's blocks one at a time. A block that reads data after sync_all lets the others get there."""

from collections.abc import Callable
from contextvars import copy_context
from sys import _getframe
from threading import Semaphore, Thread

from msot_jupyter.model.recorder import Recorder


class _CancelledError(BaseException):
    """Unwinds a block that was waiting when another failed."""


class Blocks:
    """A waiting block keeps its Python stack, so the next starts on a new thread. Only one ever runs."""

    def __init__(self, recorder: Recorder, count: int, run_block: Callable[[int], None]) -> None:
        self._recorder, self._count, self._run_block = recorder, count, run_block
        self._context, self._core = copy_context(), recorder.core
        self._started = self._current = 0
        self._phase: dict[int, int] = {}  # of each block under way: how many sync_alls it has passed
        self._paused: dict[int, Semaphore] = {}
        self._failure: BaseException | None = None
        self._threads: list[Thread] = []
        self.phases: list[tuple[int, int]] = []  # a row, and the phase of the rows from there on

    def run(self) -> None:
        __tracebackhide__ = True
        self._recorder.blocks = self
        self._run_new_blocks()
        for thread in self._threads:  # which may grow meanwhile
            thread.join()
        if self._failure:
            raise self._failure

    def pass_sync_all(self) -> None:
        self._phase[self._current] += 1
        self._resume(self._current)

    def wait_for_others(self) -> int:
        """Until every other block has ended or has passed as many sync_alls. Gives that number."""
        recorder, block = self._recorder, self._current
        phase, state = self._phase[block], (recorder.top, recorder.core)
        while phase and (self._started < self._count or min(self._phase.values()) < phase):
            turn = self._paused[block] = Semaphore(0)
            if self._started < self._count:
                self._threads.append(Thread(target=self._context.copy().run, args=[self._on_new_thread]))
                self._threads[-1].start()
            else:
                self._hand_over()
            turn.acquire()
            recorder.top, recorder.frame = state[0], None
            recorder.select_core(state[1])
            if self._failure:
                raise _CancelledError
            self._resume(block)
        return phase

    def _on_new_thread(self) -> None:
        self._recorder.top = _getframe()
        self._recorder.select_core(self._core)
        self._run_new_blocks()

    def _run_new_blocks(self) -> None:
        __tracebackhide__ = True
        try:
            while self._started < self._count and not self._failure:
                block, self._started = self._started, self._started + 1
                self._phase[block] = 0
                self._resume(block)
                self._run_block(block)
                del self._phase[block]
        except BaseException as error:  # noqa: BLE001 - `run` raises it, on the launch's own thread
            self._failure = self._failure or error
        self._hand_over()

    def _resume(self, block: int) -> None:
        self._current = block
        if self.phases or self._phase[block]:
            self.phases.append((self._recorder.issued(), self._phase[block]))

    def _hand_over(self) -> None:
        """To the waiting block that is furthest behind; or, after a failure, to all."""
        while self._paused:
            self._paused.pop(min(self._paused, key=lambda block: (self._phase[block], block))).release()
            if not self._failure:
                return
