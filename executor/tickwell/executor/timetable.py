"""Holds starts until their time, and lets them go in order."""

import asyncio
from collections.abc import Callable, Iterable
from operator import attrgetter

from tickwell.executor.attempt import Attempt, monotonic_us
from tickwell.values.instants import MILLISECOND

_by_order = attrgetter("order")


class Timetable:
    def __init__(self, loop: asyncio.AbstractEventLoop, launch: Callable[[Attempt], None]) -> None:
        self._loop = loop
        self._launch = launch
        # Sorted, not a heap: starts come nearly in order and leave in long stretches.
        self._waiting: list[Attempt] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, attempts: Iterable[Attempt]) -> None:
        self._waiting += attempts
        self._waiting.sort(key=_by_order)
        self._launch_due()

    def clear(self) -> list[Attempt]:
        """Gives back the attempts that were waiting."""
        waiting, self._waiting = self._waiting, []
        return waiting

    def _launch_due(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        # The clock decides, not the timer, which may fire up to a millisecond early.
        now = monotonic_us()
        due = 0
        for attempt in self._waiting:
            if attempt.start_at_us > now:
                break
            self._launch(attempt)
            due += 1
        del self._waiting[:due]
        if self._waiting:
            # Loops count in milliseconds, and uvloop would round a shorter wait down to a spin.
            wait_ms = -((monotonic_us() - self._waiting[0].start_at_us) // MILLISECOND)
            self._timer = self._loop.call_later(wait_ms / 1000, self._launch_due)
