"""Wakes an event loop at an instant, more exactly than the loop's own timers can.

Those count in whole milliseconds and round more than once, which makes one start in a hundred
2 ms late. Linux has a timer that a loop can watch like a socket, and it is exact.
"""

import asyncio
import ctypes
import os
import struct
import sys
import time
from collections.abc import Callable

from tickwell.values.instants import MILLISECOND, SECOND, monotonic_us

_pack_itimerspec = struct.Struct("4l").pack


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
    """The same on a timerfd, for which `os` has functions only from Python 3.13."""

    def __init__(self, loop: asyncio.AbstractEventLoop, ring: Callable[[], None]) -> None:
        self._loop = loop
        self._ring = ring
        self._libc = ctypes.PyDLL(None, use_errno=True)  # These calls never block: keep the GIL.
        self._fd = _checked(self._libc.timerfd_create(time.CLOCK_MONOTONIC, os.O_CLOEXEC))
        loop.add_reader(self._fd, self._on_expiry)

    def set(self, at_us: int) -> None:
        self._arm(max(at_us - monotonic_us(), 1))

    def close(self) -> None:
        self._loop.remove_reader(self._fd)
        os.close(self._fd)

    def _on_expiry(self) -> None:
        self._arm(0)  # Zero disarms it, which also makes it unreadable.
        self._ring()

    def _arm(self, wait_us: int) -> None:
        seconds, microseconds = divmod(wait_us, SECOND)
        once = _pack_itimerspec(0, 0, seconds, microseconds * 1000)
        _checked(self._libc.timerfd_settime(self._fd, 0, once, None))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


Alarm: type[LinuxAlarm | LoopAlarm] = LinuxAlarm if sys.platform == "linux" else LoopAlarm
