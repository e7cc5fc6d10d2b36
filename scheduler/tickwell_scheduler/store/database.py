"""Runs functions as transactions, and tries again those that may be."""

import asyncio
import random
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import URL
from sqlalchemy.ext.asyncio import AsyncEngine
from sqlalchemy.util import greenlet_spawn

from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.driver_errors import FAILURES, Trouble, reason_of, trouble_of
from tickwell_scheduler.store.engines import open_engine
from tickwell_scheduler.store.postgres import PostgresTx
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.url import describe

T = TypeVar("T")

PATIENCE = 10.0
TRIES = 20
_PASSING = (Trouble.CLASH, Trouble.CONSTRAINT, Trouble.CONNECTION_LOST)
_IN_DOUBT = (Trouble.CONNECTION_LOST, Trouble.OTHER)  # The rest are answers, even to a commit.


class DatabaseDown(Exception):
    """A transaction failed. It changed nothing, unless it failed while committing."""

    def __init__(self, message: str, *, outcome_unknown: bool, passing: bool) -> None:
        super().__init__(message)
        self.outcome_unknown = outcome_unknown
        self.passing = passing


class DataRefused(DatabaseDown):
    """The database works, but will not take these values, which a check should have caught.

    A duty outlives it as it does an outage, since one bad value must not end every node in turn.
    """


class _Try:
    """How far one try of a transaction got."""

    tx: Tx | None = None
    committing = False


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.on_commit: Callable[[Tx], None] = lambda _: None
        self._readers = open_engine(url, size=6, writes=False)
        self._writers = open_engine(url, size=8)
        # A crowd of clients must not keep the node's own duties waiting for a connection.
        sqlite = url.get_backend_name() == "sqlite"
        self._reserved = self._writers if sqlite else open_engine(url, size=5)

    async def read(self, work: Callable[[Tx], T], *, patience: float = PATIENCE) -> T:
        return await self._run(self._readers, work, patience, repeatable=True)

    async def write(self, work: Callable[[Tx], T], *, patience: float = PATIENCE) -> T:
        """Commits what `work` does. It may be called several times, so it changes only SQL."""
        return await self._run(self._writers, work, patience, repeatable=True)

    async def duty(
        self, work: Callable[[Tx], T], *, patience: float = PATIENCE, repeatable: bool = True
    ) -> T:
        """The node's own work. Unless `repeatable`, only its first statement is tried again."""
        return await self._run(self._reserved, work, patience, repeatable)

    async def close(self) -> None:
        for engine in (self._readers, self._writers, self._reserved):
            await engine.dispose()

    async def _run(
        self, engine: AsyncEngine, work: Callable[[Tx], T], patience: float, repeatable: bool
    ) -> T:
        tries = 0
        while True:
            progress = _Try()
            try:
                with as_database_down(self.url, progress):
                    return await _within(patience, self._once(engine, work, progress))
            except DatabaseDown as error:
                tries += 1
                harmless = repeatable or not (progress.tx and progress.tx.begun)
                if error.outcome_unknown or not (error.passing and harmless) or tries == TRIES:
                    raise
            await asyncio.sleep(random.random() * 0.002 * (tries - 1))

    async def _once(self, engine: AsyncEngine, work: Callable[[Tx], T], progress: _Try) -> T:
        def transact() -> T:
            writes = engine is not self._readers
            with engine.sync_engine.connect() as connection:
                direct = connection.dialect.name == "postgresql"
                progress.tx = tx = (
                    PostgresTx(connection, writes=writes) if direct else Tx(connection)
                )
                try:
                    result = work(tx)
                    lanes.leave_word(tx)
                    tx.prepare_commit()
                    progress.committing = writes
                    tx.commit()
                except BaseException as error:
                    if not progress.committing:
                        with suppress(*FAILURES):  # The first error is the one to tell.
                            tx.roll_back()
                    if trouble_of(error) is Trouble.READ_ONLY:
                        connection.invalidate()  # A new one may reach the new primary.
                    raise
                self.on_commit(tx)
                return result

        return await greenlet_spawn(transact)


async def _within(seconds: float, work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.timeout`, but does not wait for a dead connection to be cleaned up."""
    alarm = Alarm()
    _in_flight.add(task := asyncio.create_task(work))
    task.add_done_callback(_forget)
    task.add_done_callback(lambda _: alarm.ring())
    try:
        await alarm.wait(seconds)
    finally:
        task.cancel()
    if not task.done():
        raise TimeoutError(f"no answer in {seconds:g} s")
    return task.result()


_in_flight: set[asyncio.Task[Any]] = set()


def _forget(task: asyncio.Task[Any]) -> None:
    _in_flight.discard(task)
    if not task.cancelled():
        task.exception()  # Nobody may be left to ask for it.


@contextmanager
def as_database_down(url: URL, progress: _Try | None = None) -> Iterator[None]:
    """Turns whatever a driver raises into `DatabaseDown`, in one line that holds no secret."""
    try:
        yield
    except Exception as error:
        if (trouble := trouble_of(error)) is None:
            raise
        reason, passing = reason_of(error), trouble in _PASSING
        if trouble in (Trouble.CONSTRAINT, Trouble.BAD_VALUE):
            message = f"The database {describe(url)} refused a value: {reason}"
            refusal = DataRefused(message, outcome_unknown=False, passing=passing)
            raise refusal.with_traceback(error.__traceback__) from None
        raise DatabaseDown(
            f"Cannot use the database {describe(url)}: {reason}",
            outcome_unknown=progress is not None and progress.committing and trouble in _IN_DOUBT,
            passing=passing,
        ) from None
