"""Carries what handlers write, on any thread, into the next report."""

import asyncio
import threading

from tickwell.executor.attempt import Attempt
from tickwell.executor.attempt_log import AttemptLog
from tickwell.executor.reports import Reports
from tickwell.values.text import storable

# Each chunk becomes a row, so lines are gathered for this long. A short run's log is one row.
GATHER_SECONDS = 0.1


class Logs:
    def __init__(self, loop: asyncio.AbstractEventLoop, reports: Reports) -> None:
        self.limit = 0  # The leader says, before it sends any start.
        self._loop = loop
        self._reports = reports
        # Reentrant, since a finalizer or a signal handler may print in the middle of a write.
        self._lock = threading.RLock()
        self._with_news: set[Attempt] = set()
        self._flush_is_planned = False

    def write(self, attempt: Attempt, text: str) -> None:
        data = storable(text).encode()
        with self._lock:
            if attempt.ended:  # A task or thread that the handler left behind.
                return
            if attempt.log is None:
                attempt.log = AttemptLog(self.limit)
            attempt.log.write(data)
            if attempt.log.has_news:
                self._with_news.add(attempt)
                if not self._flush_is_planned:
                    self._loop.call_soon_threadsafe(
                        self._loop.call_later, GATHER_SECONDS, self._flush
                    )
                    self._flush_is_planned = True

    def close(self, attempt: Attempt) -> None:
        """Sends the rest of an ended attempt's log."""
        with self._lock:
            self._with_news.discard(attempt)
            log, attempt.log = attempt.log, None
        for position, text in log.take_rest() if log else ():
            self._reports.add_log(attempt, position, text)

    def _flush(self) -> None:
        with self._lock:
            self._flush_is_planned = False
            attempts, self._with_news = self._with_news, set()
            for attempt in attempts:
                if attempt.log and not attempt.ended:
                    for position, text in attempt.log.take_head():
                        self._reports.add_log(attempt, position, text)
