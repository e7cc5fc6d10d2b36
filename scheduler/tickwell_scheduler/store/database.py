"""Runs functions as transactions, and tries again those that may be."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy import URL, Connection

from tickwell_scheduler.store import lanes
from tickwell_scheduler.store.clerks import Clerks
from tickwell_scheduler.store.driver_errors import FAILURES, Trouble, reason_of, trouble_of
from tickwell_scheduler.store.engines import open_engine
from tickwell_scheduler.store.postgres import PostgresTx
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.url import describe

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
        # SQLite has one writer at a time.
        sqlite = url.get_backend_name() == "sqlite"
        self._readers = _clerks(url, 6, writes=False)
        self._writers = _clerks(url, 1 if sqlite else 8, writes=True)
        # A crowd of clients must not keep the node's own duties waiting for a connection.
        self._reserved = self._writers if sqlite else _clerks(url, 5, writes=True)

    async def read[T](self, work: Callable[[Tx], T], *, patience: float = PATIENCE) -> T:
        return await self._run(self._readers, work, patience, repeatable=True)

    async def write[T](self, work: Callable[[Tx], T], *, patience: float = PATIENCE) -> T:
        """Commits what `work` does. It may be called several times, so it changes only SQL."""
        return await self._run(self._writers, work, patience, repeatable=True)

    async def duty[T](
        self, work: Callable[[Tx], T], *, patience: float = PATIENCE, repeatable: bool = True
    ) -> T:
        """The node's own work. Unless `repeatable`, only its first statement is tried again."""
        return await self._run(self._reserved, work, patience, repeatable)

    async def close(self) -> None:
        for clerks in (self._readers, self._writers, self._reserved):
            await clerks.close()

    async def _run[T](
        self, clerks: Clerks, work: Callable[[Tx], T], patience: float, repeatable: bool
    ) -> T:
        tries, writes = 0, clerks is not self._readers
        while True:
            progress = _Try()
            try:
                return await clerks.run(partial(self._once, work, writes, progress), patience)
            except Exception as error:
                down = as_database_down(error, self.url, committing=progress.committing)
                if down is None:
                    raise
            tries += 1
            harmless = repeatable or not (progress.tx and progress.tx.begun)
            if down.outcome_unknown or not (down.passing and harmless) or tries == TRIES:
                raise down from None
            await asyncio.sleep(random.random() * 0.002 * (tries - 1))

    def _once[T](
        self, work: Callable[[Tx], T], writes: bool, progress: _Try, connection: Connection
    ) -> T:
        direct = connection.dialect.name == "postgresql"
        progress.tx = tx = PostgresTx(connection, writes=writes) if direct else Tx(connection)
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


def _clerks(url: URL, size: int, *, writes: bool) -> Clerks:
    return Clerks(open_engine(url, size=size, writes=writes), size)


def as_database_down(
    error: Exception, url: URL, *, committing: bool = False
) -> DatabaseDown | None:
    """What a driver's error means, in one line that holds no secret. None for any other error."""
    if (trouble := trouble_of(error)) is None:
        return None
    reason, passing = reason_of(error), trouble in _PASSING
    if trouble in (Trouble.CONSTRAINT, Trouble.BAD_VALUE):
        message = f"The database {describe(url)} refused a value: {reason}"
        refusal = DataRefused(message, outcome_unknown=False, passing=passing)
        return refusal.with_traceback(error.__traceback__)
    return DatabaseDown(
        f"Cannot use the database {describe(url)}: {reason}",
        outcome_unknown=committing and trouble in _IN_DOUBT,
        passing=passing,
    )
