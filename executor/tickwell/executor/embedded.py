"""An executor inside a service: on the service's event loop, or on a thread of its own."""

import asyncio
import logging
import threading
import time
from typing import Self, Unpack

from tickwell.app import App
from tickwell.errors import TickwellError, WrongState
from tickwell.executor import host
from tickwell.executor.capacity import Capacity, ExecutorOptions
from tickwell.executor.core import Executor
from tickwell.executor.own_loop import run_and_close
from tickwell.values.durations import Duration

log = logging.getLogger("tickwell.executor")


class EmbeddedExecutor:
    """What `app.executor()` gives. Use it with `async with`, `with`, or `start` and `stop`.

    It starts whether or not a node can be reached. If the node refuses it, it logs an error and
    stops, and the service goes on; `wait_connected` raises that error.
    """

    def __init__(self, app: App, **options: Unpack[ExecutorOptions]) -> None:
        self._app = app
        self._capacity = Capacity.resolve(**options)
        self._executor: Executor | None = None
        self._thread: threading.Thread | None = None

    async def __aenter__(self) -> Executor:
        return self._begin(asyncio.get_running_loop(), in_background=False)

    async def __aexit__(self, *exception: object) -> None:
        executor = self._started()
        executor.drain()
        try:
            await asyncio.wait([executor.task])
        finally:
            executor.cut_short()  # In case that wait was cancelled.
            host.withdraw(executor)

    def start(self) -> Self:
        """Starts it on a background thread. It drains on `stop`, on SIGTERM, and at exit."""
        loop = asyncio.new_event_loop()
        try:
            executor = self._begin(loop, in_background=True)
        except BaseException:
            loop.close()
            raise
        self._thread = threading.Thread(
            target=run_and_close, args=(loop, executor.task), name="tickwell", daemon=True
        )
        self._thread.start()
        return self

    def stop(self) -> None:
        """Drains it, and returns when it has ended. Harmless if it is not running."""
        if self._executor is None or self._thread is None:
            return
        self._executor.drain()
        try:
            self._thread.join(self._executor.longest_drain_seconds + 1)
        except KeyboardInterrupt:
            self._executor.cut_short()
            raise
        host.withdraw(self._executor)

    def wait_connected(self, timeout: Duration | None = 10) -> None:
        """Returns once the leader has the app's jobs. Raises its refusal, or `WaitTimeout`."""
        for pause in self._started().pauses_until_connected(timeout):
            time.sleep(pause)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _begin(self, loop: asyncio.AbstractEventLoop, *, in_background: bool) -> Executor:
        if self._executor is not None and not self._executor.ended.is_set():
            raise WrongState("This executor is already running. Call app.executor() for another.")
        self._executor, self._thread = Executor(self._app, self._capacity, loop), None
        self._executor.task.add_done_callback(_log_failure)
        host.enrol(self._executor, in_background=in_background)
        return self._executor

    def _started(self) -> Executor:
        if self._executor is None:
            raise WrongState("The executor has not been started. Call start(), or use `with`.")
        return self._executor


def _log_failure(task: asyncio.Task[None]) -> None:
    if error := None if task.cancelled() else task.exception():
        unexpected = None if isinstance(error, TickwellError) else error
        log.error("The executor has stopped: %s", error, exc_info=unexpected)
