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
FRESH_FOR = 1.0  # Seconds.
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


class _Block:
    """Reserved ids. They are given up when old, since later ones may have been used elsewhere."""

    def __init__(self, free: range = range(0)) -> None:
        self._free = free
        self._stale_at = time.monotonic() + FRESH_FOR

    def lacks(self, count: int) -> bool:
        return count > len(self._free) or (count > 0 and time.monotonic() >= self._stale_at)

    def take(self, count: int) -> range:
        taken, self._free = self._free[:count], self._free[count:]
        return taken


def _block_for(tx: Tx, count: int) -> _Block:
    return _Block(fresh(tx, max(count, BLOCK)))


class Ids:
    """For calls, which reserve before their transaction begins."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._block = _Block()
        self._reserving = asyncio.Lock()

    async def reserve(self, count: int) -> range:
        if self._block.lacks(count):
            async with self._reserving:
                if self._block.lacks(count):
                    self._block = await self._database.duty(lambda tx: _block_for(tx, count))
        return self._block.take(count)


class TurnIds:
    """For the leader's turns. A turn that is rolled back ends the term, and this with it."""

    def __init__(self) -> None:
        self._block = _Block()

    def take(self, tx: Tx, count: int) -> range:
        if self._block.lacks(count):
            self._block = _block_for(tx, count)
        return self._block.take(count)

    def endless(self, tx: Tx) -> Iterator[int]:
        """For when it is not known how many will be needed."""
        for count in itertools.count():
            yield from self.take(tx, 2**count)
