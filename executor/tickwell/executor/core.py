"""An executor's life: connect, work, drain."""

import asyncio
import logging
import threading
from collections.abc import Iterator
from contextlib import suppress

from tickwell.app import App
from tickwell.checks import checked_duration
from tickwell.companions import accompanied_by
from tickwell.errors import InvalidInput, WaitTimeout, WrongState
from tickwell.executor.capacity import Capacity
from tickwell.executor.capture import capturing
from tickwell.executor.children.child import Children
from tickwell.executor.events import first
from tickwell.executor.isolation.pool import Pool
from tickwell.executor.isolation.recipe import refuse_if_loading, write_recipe
from tickwell.executor.link import Link
from tickwell.executor.offer import Offer
from tickwell.executor.programs import Programs
from tickwell.executor.reports import Reports
from tickwell.executor.runner import Runner
from tickwell.unique_names import new_process_name
from tickwell.v1.executor_pb2 import Hello
from tickwell.values.durations import Duration, format_duration
from tickwell.values.instants import monotonic_us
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

    def __init__(
        self,
        app: App,
        capacity: Capacity,
        loop: asyncio.AbstractEventLoop,
        target: str | None = None,
    ) -> None:
        refuse_if_loading()
        if not (app.jobs or capacity.allow_scripts or capacity.allow_http):
            raise InvalidInput(
                f"The app {quoted(app.name)} has no jobs. "
                "Import the modules that declare them before its executor starts.",
                field="app",
            )
        settings = app.settings()
        offers = {name: Offer(job, app.wrappers) for name, job in app.jobs.items()}
        self.name = new_process_name()
        self.longest_drain_seconds = capacity.drain_seconds + STOP_SECONDS + REPORT_SECONDS
        self.ended = threading.Event()
        hello = Hello(
            app=app.name,
            name=self.name,
            version=VERSION,
            slots=capacity.slots,
            threads=capacity.threads,
            declarations=[offer.declaration for offer in offers.values()],
            labels=capacity.labels,
            allow_scripts=capacity.allow_scripts,
            allow_http=capacity.allow_http,
            overbookable=True,
        )
        self._loop = loop
        self._grace_seconds = capacity.drain_seconds
        self._reports = Reports()
        self._children = Children()
        isolates = any(offer.isolated for offer in offers.values())
        self._pool = Pool(write_recipe(app, target), self._children) if isolates else None
        self._runner = Runner(
            loop,
            capacity,
            offers,
            self._reports,
            run_isolated=self._pool.run if self._pool else None,
            run_program=Programs(capacity, self._children, settings.token).run,
        )
        self._link = Link(settings, hello, self._runner, self._reports)
        self._drain_asked = asyncio.Event()
        self._grace_is_over = asyncio.Event()
        self.task = loop.create_task(self._live_beside_companions(app), name="tickwell-executor")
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

    async def _live_beside_companions(self, app: App) -> None:
        async with accompanied_by(app.companions):
            await self._live()

    async def _live(self) -> None:
        with capturing():
            link = asyncio.create_task(self._connect(), name="tickwell-link")
            try:
                await first(self._drain_asked, link)
                await self._finish_handlers()
                await first(self._grace_is_over, link)
                await first(link, timeout=REPORT_SECONDS)
            finally:
                link.cancel()
                self._runner.drain()
                self._runner.cut_short()
                self._runner.close()
                await first(link)
                await self._end_children()
        if not link.cancelled():
            link.result()
        if unreported := len(list(self._reports.attempts())):
            log.warning(
                "Stopped with %d results unconfirmed (%s). Those runs may be tried again.",
                unreported,
                self._link.trouble,
            )

    async def _connect(self) -> None:
        if self._pool:  # Offer nothing until it is known that isolated handlers can run.
            await self._pool.warm_up(self._drain_asked)
        await self._link.keep()

    async def _end_children(self) -> None:
        try:
            if self._pool:
                await self._pool.wait_closed(STOP_SECONDS)
        finally:
            await first(self._children.warden.dismiss(), timeout=STOP_SECONDS)

    async def _finish_handlers(self) -> None:
        self._runner.drain()
        if self._pool:
            self._pool.close()
        if self._runner.attempts and self._drain_asked.is_set():
            log.info(
                "Draining: waiting up to %g s for %d running.",
                self._grace_seconds,
                len(self._runner.attempts),
            )
        await first(self._runner.drained, self._grace_is_over)
        self._children.hurry()
        self._runner.cut_short()
        await first(self._runner.drained, timeout=STOP_SECONDS)
        self._runner.close()
