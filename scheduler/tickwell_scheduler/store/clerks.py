"""Runs blocking SQLAlchemy code on the event loop, in tasks that stay for the next transaction.

Making a task and a greenlet, and borrowing a connection, costs more than a small transaction does.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.ext.asyncio import AsyncEngine
from sqlalchemy.util import await_, greenlet_spawn

# Seconds. After this a connection goes through the pool again, which replaces it if it is stale.
LOAN = 2.5
CLOSING_PATIENCE = 0.2  # Seconds. One that has a dead connection is left behind.

_Clerk = asyncio.Task[None]


@dataclass(slots=True)
class _Errand:
    work: Callable[[Connection], Any]
    outcome: asyncio.Future[Any]
    clerk: _Clerk | None = None  # While it is at work.

    def fail(self, error: BaseException) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(error)

    def time_out(self, seconds: float) -> None:
        self.fail(TimeoutError(f"no answer in {seconds:g} s"))


class Clerks:
    """Each has one connection. Any error ends its clerk, so nothing of it reaches the next work."""

    def __init__(self, engine: AsyncEngine, size: int) -> None:
        self._engine, self._size = engine, size
        self._waiting: deque[_Errand] = deque()
        self._errands: dict[_Clerk, _Errand | None] = {}
        self._bells: dict[_Clerk, asyncio.Future[None]] = {}  # Of the idle ones.

    async def run[T](self, work: Callable[[Connection], T], seconds: float) -> T:
        """Unlike `asyncio.timeout`, it does not wait for a dead connection to be cleaned up."""
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()
        self._waiting.append(errand := _Errand(work, outcome))
        self._call_one()
        timer = loop.call_later(seconds, errand.time_out, seconds)
        try:
            return await outcome
        finally:
            timer.cancel()
            if errand.clerk:
                errand.clerk.cancel()

    async def close(self) -> None:
        while self._waiting:
            self._waiting.popleft().outcome.cancel()
        if everyone := list(self._errands):
            for clerk in everyone:
                clerk.cancel()
            await asyncio.wait(everyone, timeout=CLOSING_PATIENCE)
        await self._engine.dispose()

    def _call_one(self) -> None:
        if self._bells:
            _, bell = self._bells.popitem()  # The last to work, whose caches are warm.
            if not bell.cancelled():
                bell.set_result(None)
        elif len(self._errands) < self._size:
            clerk = asyncio.create_task(greenlet_spawn(self._serve), name="clerk")
            clerk.add_done_callback(self._replace)
            self._errands[clerk] = None

    def _serve(self) -> None:
        me = asyncio.current_task()
        assert me is not None
        self._take_errand(me)
        while True:
            with self._engine.sync_engine.connect() as connection:
                due_back_at = time.monotonic() + LOAN
                while time.monotonic() < due_back_at:
                    self._do_errand(me, connection)
                    self._take_errand(me)

    def _take_errand(self, me: _Clerk) -> None:
        while not self._waiting or self._waiting[0].outcome.done():
            if self._waiting:
                self._waiting.popleft()  # Its caller has given up.
            else:
                self._bells[me] = bell = me.get_loop().create_future()
                await_(bell)
        self._errands[me] = errand = self._waiting.popleft()
        errand.clerk = me

    def _do_errand(self, me: _Clerk, connection: Connection) -> None:
        errand = self._errands[me]
        assert errand is not None
        result = errand.work(connection)
        self._errands[me] = errand.clerk = None
        if not errand.outcome.done():
            errand.outcome.set_result(result)

    def _replace(self, clerk: _Clerk) -> None:
        self._bells.pop(clerk, None)
        error = None if clerk.cancelled() else clerk.exception()
        if errand := self._errands.pop(clerk):
            errand.fail(error) if error else errand.outcome.cancel()
        if self._waiting:
            self._call_one()
