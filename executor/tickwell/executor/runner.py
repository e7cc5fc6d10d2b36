"""Holds each attempt from the moment its start is read until its handler has stopped."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextvars import Context

from tickwell.context import running
from tickwell.executor import endings
from tickwell.executor.attempt import Arrival, Attempt
from tickwell.executor.capacity import Capacity
from tickwell.executor.endings import Ending
from tickwell.executor.events import Tasks
from tickwell.executor.logs import Logs
from tickwell.executor.offer import Offer
from tickwell.executor.reports import Reports
from tickwell.executor.slots import Slots
from tickwell.executor.threads import Threads
from tickwell.executor.timetable import Timetable
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import monotonic_us

log = logging.getLogger("tickwell.executor")

MANY_AHEAD = 30  # Starts come up to 20 ms early, so this is about 2,000 a second.

type RunOutside = Callable[[Attempt, asyncio.Event], Awaitable[Ending]]
"""Runs an attempt in another process, or as a call. It starts the timeout, stops the work when the
event is set, and returns only when that has really stopped."""


class Runner:
    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        capacity: Capacity,
        offers: Mapping[str, Offer],
        reports: Reports,
        *,
        run_isolated: RunOutside | None,
        run_program: RunOutside,
    ) -> None:
        self.attempts: set[Attempt] = set()
        self.logs = Logs(loop, reports)
        self.draining = False
        # Set once it is draining and no handler is left.
        self.drained = asyncio.Event()
        self._loop = loop
        self._offers = offers
        self._reports = reports
        self._run_isolated = run_isolated
        self._run_program = run_program
        self._outside = Tasks()
        self._slots = Slots(loop, capacity, offers, launch=self._launch, hand_back=self._hand_back)
        self._timetable = Timetable(loop, self._slots.enter)
        self._threads = Threads(loop, self._finish)

    @property
    def settled(self) -> bool:
        """It is draining, and all that it held is committed."""
        return self.draining and not self.attempts and self._reports.empty

    @property
    def has_many_ahead(self) -> bool:
        return self._slots.filling or len(self._timetable) >= MANY_AHEAD

    def accept(self, dispatch: Dispatch, read_at_us: int) -> None:
        arrival = Arrival(dispatch, read_at_us, self.logs)
        attempts = [Attempt(start, arrival) for start in dispatch.starts]
        self.attempts.update(attempts)
        if self.draining:
            self._hand_back(attempts)
        else:
            self._timetable.add(attempts)

    def kill(self, attempt_ids: Collection[int]) -> None:
        """One that has not started never will, and is handed back."""
        for attempt in self.attempts:
            if attempt.start.attempt_id in attempt_ids:
                attempt.stop(endings.KILLED)

    def drain(self) -> None:
        """Takes no more, and hands back what has not started."""
        if self.draining:
            return
        self.draining = True
        self._slots.hand_back_waiting()
        self._hand_back(self._timetable.close())
        self._reports.wake.set()
        if not self.attempts:
            self.drained.set()

    def cut_short(self) -> None:
        for attempt in self.attempts:
            attempt.stop(endings.SHUT_DOWN)

    def close(self) -> None:
        """Reports the handlers that would not stop, and leaves them to end with the process."""
        for attempt in list(self.attempts):
            log.warning(
                "Run %d of %s has not stopped, and is left behind.", attempt.id, attempt.job
            )
            self._finish(attempt, attempt.stopped_as or endings.SHUT_DOWN, monotonic_us())
        self._threads.close()

    def _launch(self, attempt: Attempt) -> None:
        start = attempt.start
        try:
            if attempt.arrival.programs and start.job in attempt.arrival.programs:
                self._outside.start(self._run_outside(attempt, self._run_program))
                return
            offer = self._offers[start.handler or start.job]
            if offer.isolated and self._run_isolated:
                self._outside.start(self._run_outside(attempt, self._run_isolated))
            elif offer.threaded:
                self._threads.run(attempt, offer.call)
                attempt.start_timeout()
            else:
                task = self._loop.create_task(self._run_task(attempt, offer), context=Context())
                attempt.halt = task.cancel  # It also keeps the task from being collected.
        except Exception as error:
            self._finish(attempt, endings.raised(error), monotonic_us())

    async def _run_task(self, attempt: Attempt, offer: Offer) -> None:
        if not attempt.begin():
            self._hand_back([attempt])
            return
        if attempt.start.timeout_us:
            attempt.start_timeout()
        running.set(attempt)
        try:
            ending = endings.returned(await offer.call(attempt))
        except BaseException as error:
            ending = endings.raised(error)
        if attempt.stopped_as is not None:
            ending = endings.stopped(attempt.stopped_as, ending)
        self._finish(attempt, ending, monotonic_us())

    async def _run_outside(self, attempt: Attempt, run: RunOutside) -> None:
        halted = asyncio.Event()
        attempt.halt = halted.set
        try:
            ending = await run(attempt, halted) if attempt.begin() else endings.HANDED_BACK
        except Exception as error:
            ending = endings.raised(error)
        self._finish(attempt, ending, monotonic_us())

    def _hand_back(self, attempts: Collection[Attempt]) -> None:
        for attempt in attempts:
            self._finish(attempt, endings.HANDED_BACK, monotonic_us())

    def _finish(self, attempt: Attempt, ending: Ending, ended_at_us: int) -> None:
        if attempt.ended:
            return
        attempt.ended = True
        attempt.halt = None
        if attempt.timeout is not None:
            attempt.timeout.cancel()
        if attempt.log is not None:
            self.logs.close(attempt)
        self.attempts.remove(attempt)
        self._slots.leave(attempt)
        self._reports.add_result(attempt, ending, ended_at_us)
        if self.draining and not self.attempts:
            self.drained.set()
        if ending.error:
            details = f"{ending.error}\n{ending.traceback}".rstrip()
            log.warning(
                "Run %d of %s, attempt %d: %s", attempt.id, attempt.job, attempt.attempt, details
            )
