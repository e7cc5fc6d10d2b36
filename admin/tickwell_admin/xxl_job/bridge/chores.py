"""A bridge's background tasks. One that dies takes the bridge down."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NoReturn


class Chores:
    def __init__(self) -> None:
        self._all: set[asyncio.Task[Any]] = set()
        self._vital: set[asyncio.Task[Any]] = set()
        self._failures: asyncio.Queue[BaseException] = asyncio.Queue()

    def start[T](self, work: Coroutine[Any, Any, T], *, vital: bool = False) -> asyncio.Task[T]:
        """A bridge that is stopping waits for what is `vital`."""
        task = asyncio.create_task(work)
        self._all.add(task)
        if vital:
            self._vital.add(task)
        task.add_done_callback(self._on_done)
        return task

    async def first_failure(self) -> NoReturn:
        raise await self._failures.get()

    async def finish_what_is_vital(self) -> None:
        while self._vital:
            await asyncio.wait(self._vital)

    async def cancel(self) -> None:
        while self._all:
            for task in self._all:
                task.cancel()
            await asyncio.wait(self._all)

    def _on_done(self, task: asyncio.Task[Any]) -> None:
        self._all.discard(task)
        self._vital.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._failures.put_nowait(error)


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    """Waits no longer than that, and leaves the event clear for the next time."""
    try:
        async with asyncio.timeout(seconds):
            await event.wait()
    except TimeoutError:
        return
    event.clear()
