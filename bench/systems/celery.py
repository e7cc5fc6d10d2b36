# mypy: allow-untyped-calls
"""Celery on Redis. As on their defaults, nothing is synced to disk and no result is kept."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import ClassVar

import celery  # type: ignore[import-untyped]
import redis

from bench.systems.system import System, Tuning
from bench.work import MILLISECOND, Run
from tests.servers.redis import Redis
from tests.waiting import wait_until

TASK = "stamp"
READY = "The worker is ready."
QUEUE, UNACKNOWLEDGED = "celery", "unacked"  # Its keys in Redis.
TUNED_WORKERS = 2
# The solo pool calls the handler from the timer itself, with no process or thread between.
TUNED_FLAGS = ("--pool=solo", "--prefetch-multiplier=0")
TUNED_FLAGS_OFF = ("--without-gossip", "--without-mingle", "--without-heartbeat")


class Celery(System):
    name = "Celery"
    distribution = "celery"
    database_kind = "redis"
    tunings = frozenset(Tuning) - {Tuning.SUBMISSION}
    most_runs: ClassVar = {Tuning.DEFAULTS: 2000, Tuning.THROUGHPUT: 4000, Tuning.LATENESS: 5000}
    submissions_a_second = 1500  # Its workers must have fetched them all, too.
    may_be_early_by = MILLISECOND  # It turns each due time into one on the monotonic clock.

    @classmethod
    def check_installed(cls) -> None:
        Redis.require()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        command = [sys.executable, "-m", "celery", "--app=bench.systems.celery_app", "worker"]
        variables = {}
        if self.tuning is not Tuning.DEFAULTS:
            variables["BENCH_TUNED"] = "1"
            command += [*TUNED_FLAGS, *TUNED_FLAGS_OFF]
        workers = [
            self.launch_worker([*command, f"--hostname=worker{number}"], **variables)
            for number in range(TUNED_WORKERS if self.tuning is Tuning.THROUGHPUT else 1)
        ]
        wait_until(lambda: all(READY in worker.output for worker in workers))
        with (
            celery.Celery(broker=self.database.url) as self._app,
            redis.Redis.from_url(self.database.url) as self._redis,
        ):
            yield

    async def submit_many(self, runs: Sequence[Run]) -> None:
        with self._app.producer_or_acquire() as producer:
            for run in runs:
                self._app.send_task(TASK, kwargs=run.arguments, eta=run.due_at, producer=producer)

    async def has_unfinished(self) -> bool:
        return bool(await self.count_unfinished())

    async def count_unfinished(self) -> int:
        return sum(self._redis.pipeline().llen(QUEUE).hlen(UNACKNOWLEDGED).execute())

    async def count_succeeded(self) -> None:
        return None
