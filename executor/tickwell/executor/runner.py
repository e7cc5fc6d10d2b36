"""Holds each attempt from the moment its start is read until its handler has stopped."""

import asyncio
import logging
from collections.abc import Collection, Mapping
from contextvars import Context

from tickwell.context import running
from tickwell.executor import endings
from tickwell.executor.attempt import Arrival, Attempt, monotonic_us
from tickwell.executor.endings import Ending
from tickwell.executor.logs import Logs
from tickwell.executor.offer import Offer
from tickwell.executor.outbox import Outbox
from tickwell.executor.threads import Threads
from tickwell.executor.timetable import Timetable
from tickwell.v1.executor_pb2 import Dispatch
from tickwell.values.instants import SECOND

log = logging.getLogger("tickwell.executor")


class Runner:
    def __init__(
        self, loop: asyncio.AbstractEventLoop, offers: Mapping[str, Offer], outbox: Outbox
    ) -> None:
        self.attempts: set[Attempt] = set()
        self.logs = Logs(loop, outbox)
        self.draining = False
        # Set once it is draining and no handler is left.
        self.drained = asyncio.Event()
        self._loop = loop
        self._offers = offers
        self._outbox = outbox
        self._timetable = Timetable(loop, self._launch)
        self._threads = Threads(loop, self._finish)

    @property
    def settled(self) -> bool:
        """It is draining, and all that it held is committed."""
        return self.draining and not self.attempts and self._outbox.empty

    def accept(self, dispatch: Dispatch) -> None:
        arrival = Arrival(dispatch, self.logs)
        attempts = [Attempt(start, arrival) for start in dispatch.starts]
        self.attempts.update(attempts)
        if self.draining:
            self._hand_back(attempts)
        else:
            self._timetable.add(attempts)

    def supersede(self, attempt_ids: Collection[int]) -> None:
        for attempt in self.attempts:
            if attempt.start.attempt_id in attempt_ids:
                attempt.stop(endings.SUPERSEDED)

    def drain(self) -> None:
        """Takes no more, and hands back what has not started."""
        if self.draining:
            return
        self.draining = True
        self._hand_back(self._timetable.close())
        self._outbox.wake.set()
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
            offer = self._offers[start.job]
            if offer.threaded:
                self._threads.run(attempt, offer.call)
            else:
                task = self._loop.create_task(self._run_task(attempt, offer), context=Context())
                attempt.halt = task.cancel  # It also keeps the task from being collected.
        except Exception as error:
            self._finish(attempt, endings.raised(error), monotonic_us())
            return
        if start.timeout_us and offer.threaded:
            self._set_timeout(attempt)

    async def _run_task(self, attempt: Attempt, offer: Offer) -> None:
        if not attempt.begin():
            self._hand_back([attempt])
            return
        if attempt.start.timeout_us:
            self._set_timeout(attempt)
        running.set(attempt)
        try:
            ending = endings.returned(await offer.call(attempt))
        except BaseException as error:
            ending = endings.raised(error)
        if attempt.stopped_as is not None:
            ending = endings.stopped(attempt.stopped_as, ending)
        self._finish(attempt, ending, monotonic_us())

    def _set_timeout(self, attempt: Attempt) -> None:
        attempt.timeout = self._loop.call_later(
            attempt.start.timeout_us / SECOND, _time_out, attempt
        )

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
        self._outbox.add_result(attempt, ending, ended_at_us)
        if self.draining and not self.attempts:
            self.drained.set()
        if ending.error:
            details = f"{ending.error}\n{ending.traceback}".rstrip()
            log.warning(
                "Run %d of %s, attempt %d: %s", attempt.id, attempt.job, attempt.attempt, details
            )


def _time_out(attempt: Attempt) -> None:
    attempt.stop(endings.timed_out(attempt.start.timeout_us))
