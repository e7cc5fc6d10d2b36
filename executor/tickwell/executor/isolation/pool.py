"""Keeps isolated processes warm, and lends them to attempts."""

import asyncio
import logging
from collections import deque

from tickwell.errors import InvalidInput
from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.children.child import Children
from tickwell.executor.endings import Ending
from tickwell.executor.events import Tasks, first
from tickwell.executor.isolation.process import IsolatedProcess
from tickwell.executor.isolation.recipe import Recipe

log = logging.getLogger("tickwell.executor")

# A process that has had no attempt for this long is retired, unless it is the only one idle.
IDLE_SECONDS = 60.0


class Pool:
    """Starts a process only for an attempt that finds none free. The leader counts these attempts
    against the executor's threads, so that is also the most processes.
    """

    def __init__(self, recipe: Recipe, children: Children) -> None:
        self._recipe = recipe
        self._children = children
        self._tasks = Tasks()
        # Each is given a process, or the reason why none could be started.
        self._waiting: deque[asyncio.Future[IsolatedProcess | str]] = deque()
        # With the event that says it was taken. The last in is the next out, so the rest grow old.
        self._idle: dict[IsolatedProcess, asyncio.Event] = {}
        self._loading = 0
        self._closed = asyncio.Event()

    async def warm_up(self, abandoned: asyncio.Event) -> None:
        """Starts the first process. Raises `InvalidInput` if it cannot load the app."""
        taken = await self._take(abandoned)
        if isinstance(taken, str):
            raise InvalidInput(taken, field="isolate")
        if taken:
            self._give_back(taken)

    async def run(self, attempt: Attempt, halted: asyncio.Event) -> Ending:
        process = await self._take(halted)
        if isinstance(process, str):
            return endings.failed(process)
        if process is None:
            return endings.HANDED_BACK
        try:
            if not attempt.begin():  # Again, since loading may have taken long.
                return endings.HANDED_BACK
            attempt.start_timeout()
            return await process.run(attempt, halted)
        finally:
            self._give_back(process)

    def close(self) -> None:
        """Retires each process as soon as it is not running a handler, and starts no more."""
        self._closed.set()

    async def wait_closed(self, timeout: float) -> None:
        self.close()
        await self._tasks.finish(timeout)

    async def _take(self, halted: asyncio.Event) -> IsolatedProcess | str | None:
        while self._idle:
            process, taken = self._idle.popitem()
            if not process.exited.is_set():
                taken.set()
                return process
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._start_enough()
        await first(turn, halted)
        if turn.done():
            given: IsolatedProcess | str = turn.result()
            return given
        self._waiting.remove(turn)
        return None

    def _give_back(self, process: IsolatedProcess) -> None:
        if process.ended:
            self._start_enough(spare=not self._idle)
        elif self._waiting and not process.exited.is_set():
            self._waiting.popleft().set_result(process)
        else:
            taken = self._idle[process] = asyncio.Event()
            self._tasks.start(self._rest(process, taken))

    def _start_enough(self, *, spare: bool = False) -> None:
        while self._loading < max(len(self._waiting), spare) and not self._closed.is_set():
            self._loading += 1
            self._tasks.start(self._start())

    async def _start(self) -> None:
        process = None
        try:
            process = IsolatedProcess(self._children)
            problem = await process.load(self._recipe, self._closed)
            if problem:
                await process.end()
        except (OSError, RuntimeError) as error:
            problem = f"An isolated process could not be started: {error}"
        self._loading -= 1
        if process and not problem:
            self._give_back(process)
        elif problem and len(self._waiting) > self._loading:
            self._waiting.popleft().set_result(problem)
        elif not self._closed.is_set():
            log.warning("%s", problem)

    async def _rest(self, process: IsolatedProcess, taken: asyncio.Event) -> None:
        reasons = (taken, process.exited, self._closed)
        while True:
            await first(*reasons, timeout=IDLE_SECONDS)
            if len(self._idle) > 1 or any(each.is_set() for each in reasons):
                break
        if taken.is_set():
            return
        self._idle.pop(process, None)
        await process.retire()
        # One that died before its first run may well do so again, and again.
        self._start_enough(spare=process.has_run and not self._idle)
