"""Small tools for waiting on an event loop."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any


async def first(
    *awaited: asyncio.Event | asyncio.Future[Any], timeout: float | None = None
) -> None:
    """Returns when one of the events is set or one of the futures is done, and cancels none."""
    futures = [each for each in awaited if not isinstance(each, asyncio.Event)]
    watchers = [
        asyncio.create_task(each.wait()) for each in awaited if isinstance(each, asyncio.Event)
    ]
    try:
        await asyncio.wait(
            [*futures, *watchers], timeout=timeout, return_when=asyncio.FIRST_COMPLETED
        )
    finally:
        for watcher in watchers:
            watcher.cancel()


class Tasks:
    """Keeps background tasks from being collected, since a loop holds them only weakly."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work, context=Context())
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def finish(self, timeout: float) -> None:
        """Waits for all of them, also those that are started meanwhile."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._running:
                    await asyncio.wait(self._running)
