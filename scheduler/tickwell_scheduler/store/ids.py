"""Ids for runs and attempts.

A node reserves them from SQL in blocks. No block starts below the clock in microseconds, so ids
follow the order in which things were made, and a restored backup does not hand out old ones again.
"""

import asyncio
import time

from sqlalchemy import select, update

from tickwell.values.instants import now_us
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.tables import counters
from tickwell_scheduler.store.tx import Tx

BLOCK = 50_000
_NEXT_ID = counters.c.name == "next_id"
_lock = select(counters.c.value).where(_NEXT_ID).with_for_update()
_advance = update(counters).where(_NEXT_ID)


class Ids:
    def __init__(self, database: Database, *, fresh_for: float = 1.0) -> None:
        self._database = database
        self._fresh_for = fresh_for
        self._free = range(0)
        self._stale_at = 0.0
        self._reserving = asyncio.Lock()

    async def stock(self, count: int) -> None:
        """Makes sure that `count` ids can be taken."""
        if self._enough(count):
            return
        async with self._reserving:
            if not self._enough(count):
                size = max(count, BLOCK)
                self._free = await self._database.duty(lambda tx: _reserve(tx, size))
                self._stale_at = time.monotonic() + self._fresh_for

    def take(self, count: int) -> range:
        assert count <= len(self._free), "ids must be stocked first"
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    async def reserve(self, count: int) -> range:
        await self.stock(count)
        return self.take(count)

    def _enough(self, count: int) -> bool:
        return count <= len(self._free) and time.monotonic() < self._stale_at


def _reserve(tx: Tx, size: int) -> range:
    start = max(tx.execute(_lock).scalar_one(), now_us())
    tx.execute(_advance, value=start + size)
    return range(start, start + size)
