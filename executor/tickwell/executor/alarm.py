"""Wakes an event loop at an instant, more exactly than the loop's own timers can.

Those count in whole milliseconds and round more than once, which makes one start in a hundred
2 ms late. Linux has a timer that a loop can watch like a socket, and it is exact.
"""

import asyncio
import os
import sys
import time
from collections.abc import Callable

from tickwell.values.instants import MILLISECOND, monotonic_us


class LoopAlarm:
    """Calls `ring` at about the monotonic time last set. It may be a millisecond early."""

    def __init__(self, loop: asyncio.AbstractEventLoop, ring: Callable[[], None]) -> None:
        self._loop = loop
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None

    def set(self, at_us: int) -> None:
        self.close()
        # Rounded up, since uvloop would round a short wait down to none, and spin.
        wait_ms = -((monotonic_us() - at_us) // MILLISECOND)
        self._timer = self._loop.call_later(wait_ms / 1000, self._ring)

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()


class LinuxAlarm:
    """The same on a timerfd."""

    def __init__(self, loop: asyncio.AbstractEventLoop, ring: Callable[[], None]) -> None:
        self._loop = loop
        self._ring = ring
        self._fd = os.timerfd_create(time.CLOCK_MONOTONIC)
        loop.add_reader(self._fd, self._on_expiry)

    def set(self, at_us: int) -> None:
        os.timerfd_settime_ns(self._fd, flags=os.TFD_TIMER_ABSTIME, initial=at_us * 1000)

    def close(self) -> None:
        self._loop.remove_reader(self._fd)
        os.close(self._fd)

    def _on_expiry(self) -> None:
        self.set(0)  # Zero disarms it, which also makes it unreadable.
        self._ring()


Alarm: type[LinuxAlarm | LoopAlarm] = LinuxAlarm if sys.platform == "linux" else LoopAlarm
