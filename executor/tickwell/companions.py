"""Duties that every executor of an app runs beside its handlers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from time import monotonic

from tickwell.errors import TickwellError

log = logging.getLogger("tickwell.executor")

type Companion = Callable[[], Awaitable[object]]

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 5.0
REPORT_EVERY_SECONDS = 60.0
STOP_SECONDS = 0.9


@asynccontextmanager
async def accompanied_by(companions: Iterable[Companion]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_keep(each), name="tickwell-companion") for each in companions]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=STOP_SECONDS)


async def _keep(companion: Companion) -> None:
    """Starts it again whenever it raises. An outage is logged once a minute, not once a try."""
    name = getattr(companion, "__qualname__", companion)
    pause = FIRST_PAUSE_SECONDS
    reported_at: dict[type, float] = {}
    while True:
        began = monotonic()
        try:
            await companion()
            return
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                return
            kind, now = type(error), monotonic()
            if kind not in reported_at or now - reported_at[kind] > REPORT_EVERY_SECONDS:
                reported_at[kind] = now
                unexpected = None if isinstance(error, TickwellError) else error
                log.error("%s failed, and will start again: %s", name, error, exc_info=unexpected)
        if now - began > REPORT_EVERY_SECONDS:
            pause = FIRST_PAUSE_SECONDS
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
