# mypy: allow-untyped-calls
"""PgQueuer, with its default durability: logged tables, and a log row for each result."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import ClassVar

import asyncpg
import msgspec
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Queries

from bench.systems import pgqueuer_worker
from bench.systems.pgqueuer_worker import ENTRYPOINT, READY
from bench.systems.sql_system import SqlSystem
from bench.systems.system import Tuning
from bench.work import Run, now
from tests.harness import Program
from tests.waiting import wait_until

TUNED_WORKERS = 2
# Each submission wakes the workers, so they would only slow a trial in which nothing falls due.
WORKERS = {Tuning.DEFAULTS: 1, Tuning.SUBMISSION: 0}
CLIENT_CONNECTIONS = 10
BULK_SIZE = 5000
BULKS_AT_ONCE = 2  # One is encoded while the other is inserted.


async def keep_session(_connection: object) -> None:
    """Saves the round trip with which a pool resets each connection that it is handed back."""


class PgQueuer(SqlSystem):
    name = "PgQueuer"
    distribution = "pgqueuer"
    database_kind = "postgresql"
    submissions_a_second = 30_000
    unfinished_rows = "pgqueuer"
    succeeded_rows = "pgqueuer_log WHERE status = 'successful'"
    tuned_flags: ClassVar[tuple[str, ...]] = ("--tuned",)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with asyncpg.create_pool(
            self.database.url,
            min_size=CLIENT_CONNECTIONS,
            max_size=CLIENT_CONNECTIONS,
            reset=keep_session,
        ) as self._pool:
            self._queries = Queries(AsyncpgPoolDriver(self._pool))
            self._bulk_turns = asyncio.Semaphore(BULKS_AT_ONCE)
            await self._queries.install()
            workers = [self._launch() for _ in range(WORKERS.get(self.tuning, TUNED_WORKERS))]
            wait_until(lambda: all(READY in worker.output for worker in workers))
            yield

    async def submit_many(self, runs: Sequence[Run]) -> None:
        bulks = (runs[first : first + BULK_SIZE] for first in range(0, len(runs), BULK_SIZE))
        await asyncio.gather(*map(self._enqueue_bulk, bulks))

    async def submit(self, run: Run) -> None:
        delay = timedelta(microseconds=run.due - now())
        await self._queries.enqueue(ENTRYPOINT, msgspec.json.encode(run.arguments), 0, delay)

    async def after_loading(self) -> None:
        # Until the table has statistics, each dequeue reads and sorts every run that is due.
        # Autovacuum gathers them within a minute, so without this the rate is a matter of luck.
        if self.tuning is not Tuning.DEFAULTS:
            await self.execute("ANALYZE pgqueuer")

    async def _enqueue_bulk(self, runs: Sequence[Run]) -> None:
        async with self._bulk_turns, self._pool.acquire() as connection, connection.transaction():
            # PgQueuer takes only delays, and counts them from the start of the transaction.
            began = await connection.fetchval("SELECT now()")
            await Queries(AsyncpgDriver(connection)).enqueue(
                [ENTRYPOINT] * len(runs),
                [msgspec.json.encode(run.arguments) for run in runs],
                [0] * len(runs),
                [run.due_at - began for run in runs],
            )

    def _launch(self) -> Program:
        flags = () if self.tuning is Tuning.DEFAULTS else self.tuned_flags
        return self.launch_worker([sys.executable, "-m", pgqueuer_worker.__name__, *flags])


class PollingPgQueuer(PgQueuer):
    """PgQueuer waits at least 100 ms for a run to fall due, and no argument changes that.

    This is what it can do when the attribute that holds that floor is overwritten.
    """

    name = "PgQueuer, 1 ms poll"
    tunings = frozenset({Tuning.LATENESS})
    tuned_flags = ("--tuned", "--poll-ms=1")
