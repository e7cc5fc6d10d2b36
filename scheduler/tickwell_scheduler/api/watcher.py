"""Wakes the calls that wait for runs to end, with one query for them all."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial

from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.store import search
from tickwell_scheduler.store.database import Database, DatabaseDown

LOOK_EVERY = 0.1  # For runs that end on other nodes.
LOOK_AT_MOST_EVERY = 0.005
IDS_PER_LOOK_SECOND = 50_000


class Watcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[int, set[Alarm]] = defaultdict(set)
        self._alarm = Alarm()

    async def wait(self, run_id: int, seconds: float) -> None:
        alarm = Alarm()
        self._waiting[run_id].add(alarm)
        self._alarm.ring()
        try:
            await alarm.wait(seconds)
        finally:
            self._waiting[run_id].discard(alarm)
            if not self._waiting[run_id]:
                del self._waiting[run_id]

    def runs_ended(self) -> None:
        if self._waiting:
            self._alarm.ring()

    def release_all(self) -> None:
        self._release(set(self._waiting))

    async def run(self) -> None:
        while True:
            await self._alarm.wait(LOOK_EVERY if self._waiting else None)
            if ids := list(self._waiting):
                with suppress(DatabaseDown):  # The calls wait on.
                    unfinished = await self._database.read(partial(search.unfinished, ids=ids))
                    self._release(set(ids) - unfinished)
                await asyncio.sleep(LOOK_AT_MOST_EVERY + len(ids) / IDS_PER_LOOK_SECOND)

    def _release(self, run_ids: set[int]) -> None:
        for run_id in run_ids:
            for alarm in self._waiting.get(run_id, ()):
                alarm.ring()
