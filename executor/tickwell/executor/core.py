"""An executor's life: connect, work, drain."""

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tickwell.app import App
from tickwell.checks import checked_duration
from tickwell.errors import InvalidInput, WaitTimeout, WrongState
from tickwell.executor.attempt import monotonic_us
from tickwell.executor.capacity import Capacity
from tickwell.executor.capture import capturing
from tickwell.executor.link import Link
from tickwell.executor.offer import Offer
from tickwell.executor.outbox import Outbox
from tickwell.executor.runner import Runner
from tickwell.v1.executor_pb2 import Hello
from tickwell.values.durations import Duration, format_duration
from tickwell.values.limits import FURTHEST_US
from tickwell.values.text import quoted
from tickwell.values.version import VERSION

log = logging.getLogger("tickwell.executor")

# After the grace time. With the default 25 s, all is over within Kubernetes' 30 s.
STOP_SECONDS = 1.0
REPORT_SECONDS = 3.0

POLL_SECONDS = 0.01


class Executor:
    """Offers an app's jobs from the moment that `loop` runs until it has drained.

    Attributes:
        task: Ends with the executor, and raises the node's refusal if there was one.
        ended: The same moment, for other threads to wait for.
    """

    def __init__(self, app: App, capacity: Capacity, loop: asyncio.AbstractEventLoop) -> None:
        if not app.jobs:
            raise InvalidInput(
                f"The app {quoted(app.name)} has no jobs. "
                "Import the modules that declare them before its executor starts.",
                field="app",
            )
        settings = app.settings()
        offers = {name: Offer(job, app.wrappers) for name, job in app.jobs.items()}
        self.name = f"{socket.gethostname()[:100]}-{os.getpid()}-{secrets.token_hex(4)}"
        self.longest_drain_seconds = capacity.drain_seconds + STOP_SECONDS + REPORT_SECONDS
        self.ended = threading.Event()
        hello = Hello(
            app=app.name,
            name=self.name,
            version=VERSION,
            slots=capacity.slots,
            threads=capacity.threads,
            declarations=[offer.declaration for offer in offers.values()],
        )
        self._loop = loop
        self._grace_seconds = capacity.drain_seconds
        self._outbox = Outbox()
        self._runner = Runner(loop, offers, self._outbox)
        self._link = Link(settings, hello, self._runner, self._outbox)
        self._drain_asked = asyncio.Event()
        self._grace_is_over = asyncio.Event()
        self.task = loop.create_task(self._live(), name="tickwell-executor")
        self.task.add_done_callback(lambda _: self.ended.set())

    async def wait_connected(self, timeout: Duration | None = 10) -> None:
        """Returns once the leader has the app's jobs. Raises its refusal, or `WaitTimeout`."""
        for pause in self.pauses_until_connected(timeout):
            await asyncio.sleep(pause)

    def pauses_until_connected(self, timeout: Duration | None) -> Iterator[float]:
        """The waiting in `wait_connected`, in a form that suits any thread or loop."""
        timeout_us = FURTHEST_US if timeout is None else checked_duration("timeout", timeout)
        deadline_us = monotonic_us() + timeout_us
        while not self._link.connected:
            if self.ended.is_set():
                self.task.result()
                raise WrongState("The executor has stopped. Start a new one.")
            if monotonic_us() >= deadline_us:
                raise WaitTimeout(
                    f"No leader was reached in {format_duration(timeout_us)} "
                    f"({self._link.trouble}). The executor is still trying."
                )
            yield POLL_SECONDS

    def drain(self) -> None:
        """Takes no more work, and starts the grace time. Safe in any thread or signal handler."""
        with suppress(RuntimeError):  # The loop is closed, so it has ended.
            self._loop.call_soon_threadsafe(self._begin_grace)

    def cut_short(self) -> None:
        """Drains with no more grace time. Safe in any thread or signal handler."""
        self.drain()
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._grace_is_over.set)

    def _begin_grace(self) -> None:
        self._drain_asked.set()
        self._loop.call_later(self._grace_seconds, self._grace_is_over.set)

    async def _live(self) -> None:
        with capturing():
            link = asyncio.create_task(self._link.keep(), name="tickwell-link")
            try:
                await _first(self._drain_asked, link)
                await self._finish_handlers()
                await _first(self._grace_is_over, link)
                await _first(link, timeout=REPORT_SECONDS)
            finally:
                link.cancel()
                self._runner.drain()
                self._runner.cut_short()
                self._runner.close()
                await _first(link)
        if not link.cancelled():
            link.result()
        if unreported := len(list(self._outbox.attempts())):
            log.warning(
                "Stopped with %d results unconfirmed (%s). Those runs may be tried again.",
                unreported,
                self._link.trouble,
            )

    async def _finish_handlers(self) -> None:
        self._runner.drain()
        if self._runner.attempts and self._drain_asked.is_set():
            log.info(
                "Draining: waiting up to %g s for %d running.",
                self._grace_seconds,
                len(self._runner.attempts),
            )
        await _first(self._runner.drained, self._grace_is_over)
        self._runner.cut_short()
        await _first(self._runner.drained, timeout=STOP_SECONDS)
        self._runner.close()


async def _first(*awaited: asyncio.Event | asyncio.Task[Any], timeout: float | None = None) -> None:
    """Waits until one of the events is set or one of the tasks is done."""
    tasks = [each for each in awaited if isinstance(each, asyncio.Task)]
    watchers = [
        asyncio.create_task(each.wait()) for each in awaited if isinstance(each, asyncio.Event)
    ]
    try:
        await asyncio.wait(tasks + watchers, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for watcher in watchers:
            watcher.cancel()
