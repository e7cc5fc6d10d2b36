"""Commits what executors report, in batches of whatever has come in meanwhile."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial

from tickwell.values.limits import MIB
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.leader.reports import Tidings
from tickwell_scheduler.leader.settlement import settle
from tickwell_scheduler.store import attempts, runs
from tickwell_scheduler.store.tx import Tx

BATCH = 2000
BATCH_BYTES = 4 * MIB
# Past the first nothing more is claimed, and past the second no more reports are read.
MOST_WAITING = 3000
MOST_BYTES_WAITING = 32 * MIB


class Recorder:
    def __init__(self, mandate: Mandate, on_change: Callable[[], None]) -> None:
        self._mandate = mandate
        self._on_change = on_change
        self._alarm = Alarm()
        self._waiting: deque[Tidings] = deque()
        self._count = 0
        self._bytes = 0
        self._has_room = asyncio.Event()
        self._has_room.set()

    @property
    def swamped(self) -> bool:
        return self._count > MOST_WAITING

    async def add(self, tidings: Tidings) -> None:
        self._waiting.append(tidings)
        self._account(tidings.count, tidings.size)
        self._alarm.ring()
        await self._has_room.wait()

    async def run(self) -> None:
        while True:
            await self._alarm.wait()
            while self._waiting:
                batch = self._take_batch()
                await self._mandate.write_results(partial(self._record, batch=batch))
                for tidings in batch:
                    tidings.committed()
                self._on_change()

    def _take_batch(self) -> list[Tidings]:
        batch, count, size = [], 0, 0
        while self._waiting and count < BATCH and size < BATCH_BYTES:
            batch.append(self._waiting.popleft())
            count, size = count + batch[-1].count, size + batch[-1].size
        self._account(-count, -size)
        return batch

    def _record(self, tx: Tx, batch: list[Tidings]) -> None:
        record(tx, batch, self._mandate.clock.now())

    def _account(self, count: int, size: int) -> None:
        self._count += count
        self._bytes += size
        if self._bytes > MOST_BYTES_WAITING:
            self._has_room.clear()
        else:
            self._has_room.set()


def record(tx: Tx, batch: list[Tidings], now: int) -> None:
    attempts.append_logs(tx, [row for each in batch for row in each.logs])
    latest = {row[0]: row for each in batch for row in each.progress}
    runs.note_progress(tx, list(latest.values()))
    successes = [success for each in batch for success in each.successes]
    others = [result for each in batch for result in each.others]
    settle(tx, successes, others, now)
    tx.timings += [each.timings for each in batch]
