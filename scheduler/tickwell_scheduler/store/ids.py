"""Ids for runs and attempts.

A node reserves them from SQL in blocks. No block starts below the clock in microseconds, so ids
follow the order in which things were made, and a restored backup does not hand out old ones again.
"""

import asyncio
import itertools
import time
from collections.abc import Iterator

from sqlalchemy import select, update

from tickwell.values.instants import now_us
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import counters
from tickwell_scheduler.store.tx import Tx

BLOCK = 50_000
_NEXT_ID = counters.c.name == "next_id"
_lock = Statement(lambda _: select(counters.c.value).where(_NEXT_ID).with_for_update())
_advance = Statement(lambda _: update(counters).where(_NEXT_ID))


def fresh(tx: Tx, count: int) -> range:
    """Ids for this transaction alone. It keeps others from reserving until it ends."""
    if not count:
        return range(0)
    start = max(_lock.fetch(tx)[0].value, now_us())
    _advance.run(tx, value=start + count)
    return range(start, start + count)


class Ids:
    """For calls, which reserve before their transaction begins."""

    def __init__(self, database: Database, *, fresh_for: float = 1.0) -> None:
        self._database = database
        self._fresh_for = fresh_for
        self._free = range(0)
        self._stale_at = 0.0
        self._reserving = asyncio.Lock()

    async def reserve(self, count: int) -> range:
        async with self._reserving:
            if count > len(self._free) or time.monotonic() >= self._stale_at:
                self._free = await self._database.duty(lambda tx: fresh(tx, max(count, BLOCK)))
                self._stale_at = time.monotonic() + self._fresh_for
            taken, self._free = self._free[:count], self._free[count:]
            return taken


class TurnIds:
    """For the leader's turns. A turn that is rolled back ends the term, and this with it."""

    def __init__(self) -> None:
        self._free = range(0)
        self._stale_at = 0.0

    def take(self, tx: Tx, count: int) -> range:
        if count and (count > len(self._free) or time.monotonic() >= self._stale_at):
            self._free = fresh(tx, max(count, BLOCK))
            self._stale_at = time.monotonic() + 1
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def endless(self, tx: Tx) -> Iterator[int]:
        """For when it is not known how many will be needed."""
        for count in itertools.count():
            yield from self.take(tx, 2**count)
