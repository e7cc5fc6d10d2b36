"""Lets a duty sleep until it is woken, or until a time."""

import asyncio
import time


class Alarm:
    """A ring is never lost: one that comes while the duty is busy ends its next wait at once."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float | None = None) -> None:
        if seconds is None or self._rung.is_set():
            await self._rung.wait()
        else:
            timer = asyncio.get_running_loop().call_later(seconds, self._rung.set)
            try:
                await self._rung.wait()
            finally:
                timer.cancel()
        self._rung.clear()


def in_step(period: float, phase: float = 0) -> float:
    """About so many seconds, such that duties wake together. To an idle node, whose code has left
    the CPU's cache, waking costs more than the work does."""
    return 1.25 * period - (time.monotonic() - phase + period / 4) % period
