"""Holds starts until their time, and lets them go in order."""

import asyncio
from collections.abc import Callable, Iterable
from operator import attrgetter

from tickwell.executor.alarm import Alarm
from tickwell.executor.attempt import Attempt
from tickwell.values.instants import monotonic_us

# Starts that are closer together than this share a wake-up.
SHORTEST_GAP_US = 100

_by_order = attrgetter("order")


class Timetable:
    def __init__(
        self, loop: asyncio.AbstractEventLoop, launch: Callable[[list[Attempt]], None]
    ) -> None:
        self._launch = launch
        # Sorted, not a heap: starts come nearly in order and leave in long stretches.
        self._waiting: list[Attempt] = []
        self._launched_at_us = 0
        self._alarm = Alarm(loop, self._launch_due)

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, attempts: Iterable[Attempt]) -> None:
        self._waiting += attempts
        self._waiting.sort(key=_by_order)
        self._launch_due()

    def close(self) -> list[Attempt]:
        """Gives back the attempts that were waiting."""
        self._alarm.close()
        waiting, self._waiting = self._waiting, []
        return waiting

    def _launch_due(self) -> None:
        now = monotonic_us()  # The clock decides, not the alarm.
        due = 0
        for attempt in self._waiting:
            if attempt.start_at_us > now:
                break
            due += 1
        if due:
            self._launch(self._waiting[:due])
            del self._waiting[:due]
            self._launched_at_us = now
        if self._waiting:
            next_at_us = self._waiting[0].start_at_us
            self._alarm.set(max(next_at_us, self._launched_at_us + SHORTEST_GAP_US))
