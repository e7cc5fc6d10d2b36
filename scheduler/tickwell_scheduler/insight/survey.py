"""Answers that take a look at every job. In a large cluster they are used again for a while."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple, cast

from tickwell.v1.insight_pb2 import GetComingLoadResponse
from tickwell.values.instants import MINUTE
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.insight.catalog import Catalog
from tickwell_scheduler.insight.memo import Memo
from tickwell_scheduler.store import activity, backlog, lanes
from tickwell_scheduler.store.backlog import Count
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.tx import Tx

type _Look[T] = Callable[[Tx, list[int]], T]  # Takes the ids of jobs.

OVERDUE_AFTER = MINUTE
FEW_JOBS = 1000  # So many are looked at afresh.
FRESH_FOR_EACH_JOB = 0.0005  # Seconds.
FRESH_AT_MOST = 15.0
MOST_DUE = 200_000
MOST_NEW = 5000  # Failures. With more, it is quicker to look at every job.
STORED_WITHIN = MINUTE  # A result may be stored a while after the time that it bears.


class Due(NamedTuple):
    runs: Count
    since: int


class Survey:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.catalog = Catalog(database)
        self.forecasts: Memo[GetComingLoadResponse] = Memo()
        self.forecasting = asyncio.Semaphore(2)  # Each holds a connection for a while.
        self._database = database
        self._clock = clock
        self._memo: Memo[object] = Memo()
        self._last_failing: tuple[int, set[int]] | None = None  # With when it was found.

    async def failing(self, job_ids: list[int]) -> set[int]:
        """It may name other jobs as well, like `overdue` and `due`."""
        return await self._look(activity.failing, job_ids, at_all=self._failing_anywhere)

    async def overdue(self, job_ids: list[int]) -> set[int]:
        return await self._look(self._overdue, job_ids)

    async def due(self, job_ids: list[int]) -> dict[int, Due]:
        return await self._look(self._due, job_ids)

    def _failing_anywhere(self, tx: Tx, job_ids: list[int]) -> set[int]:
        """Only a job that was failing at the last look, or has had a failure since, can be now."""
        now = self._clock.now()
        if self._last_failing:
            then, failing = self._last_failing
            if (new := activity.with_failures(tx, then - STORED_WITHIN, MOST_NEW)) is not None:
                job_ids = sorted(failing | new)
        self._last_failing = (now, activity.failing(tx, job_ids))
        return self._last_failing[1]

    def _overdue(self, tx: Tx, job_ids: list[int]) -> set[int]:
        late = backlog.firsts(tx, job_ids, self._clock.now() - OVERDUE_AFTER)
        return set(map(lanes.job_of, late))

    def _due(self, tx: Tx, job_ids: list[int]) -> dict[int, Due]:
        now = self._clock.now()
        firsts = backlog.firsts(tx, job_ids, now)
        since = earliest_by_job(firsts)
        counts = backlog.by_job(tx, list(firsts), now, MOST_DUE)
        return {job_id: Due(count, since[job_id]) for job_id, count in counts.items()}

    async def _look[T](
        self, read: _Look[T], job_ids: list[int], at_all: _Look[T] | None = None
    ) -> T:
        if len(job_ids) <= FEW_JOBS:
            return await self._database.read(lambda tx: read(tx, job_ids))

        async def look_at_all() -> tuple[T, float]:
            every = sorted(self.catalog.by_id)
            found = await self._database.read(lambda tx: (at_all or read)(tx, every))
            return found, min(FRESH_AT_MOST, len(every) * FRESH_FOR_EACH_JOB)

        return cast(T, await self._memo.get(read, look_at_all))


def earliest_by_job(by_lane: dict[int, int]) -> dict[int, int]:
    latest_first = sorted(by_lane, key=by_lane.__getitem__, reverse=True)
    return {lanes.job_of(lane): by_lane[lane] for lane in latest_first}
