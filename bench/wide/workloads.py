"""Each does so many units of work. It gives the number of stamps that are to come of them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from bench.scenarios.submit import submit_from_tasks
from bench.systems.tickwell import Tickwell, submissions
from bench.wide.setups import FarFromDatabase, ThroughFollower, Wide, WithOutbox
from bench.wide.shapes import LINES, SHARDS
from bench.work import PADDING, SECOND, InvalidTrial, Run, all_at_once, evenly_spaced, now
from tests.waiting import eventually
from tickwell import JobSpec, Submission

LARGE_PADDING = "x" * 100 * 1024
CANCELS_AT_ONCE = 20


@dataclass(frozen=True)
class Workload:
    name: str
    units: str
    usual_size: int
    work: Callable[[Tickwell, int], Awaitable[int]]
    setup: type[Tickwell] = Wide


async def _runs_of(job: str, system: Tickwell, count: int) -> int:
    await system.client.submit_many(submissions(job, all_at_once(count, now())))
    return count


async def _one_by_one(system: Tickwell, count: int) -> int:
    await submit_from_tasks(system, all_at_once(count, now()))
    return count


def _keyed(count: int, delay: str) -> list[Submission]:
    return [
        Submission("on_loop", Run(n, 0).arguments, delay=delay, key=f"{n}", if_exists="replace")
        for n in range(count)
    ]


async def _replaced(system: Tickwell, count: int) -> int:
    await system.client.submit_many(_keyed(count, "1h"))
    await system.client.submit_many(_keyed(count, "0s"))
    return count


async def _cancelled(system: Tickwell, count: int) -> int:
    await system.client.submit_many(_keyed(count, "1h"))
    remaining = iter(range(count))

    async def keep_cancelling() -> None:
        for number in remaining:
            if (outcome := await system.client.cancel("on_loop", key=f"{number}")) != "cancelled":
                raise InvalidTrial(f"Cancelling a waiting run gave {outcome!r}.")

    await asyncio.gather(*(keep_cancelling() for _ in range(CANCELS_AT_ONCE)))
    return 0


async def _shards(system: Tickwell, count: int) -> int:
    return await _runs_of("sharded", system, max(1, count // SHARDS)) * SHARDS


async def _dependencies(system: Tickwell, count: int) -> int:
    # A parent and its child are matched by due time, so each pair needs its own.
    runs = evenly_spaced(range(count), now() + SECOND // 10, per_second=SECOND)
    await system.client.submit_many(submissions("parent", runs))
    return count


async def _large_arguments(system: Tickwell, count: int) -> int:
    await system.client.submit_many(
        Submission("on_loop", {"number": n, "padding": LARGE_PADDING}) for n in range(count)
    )
    return count


async def _outbox(system: Tickwell, count: int, *, cancel: bool = False) -> int:
    assert isinstance(system, WithOutbox)
    writer = system.writer
    for number in range(count):
        with writer.engine.begin() as connection:
            job = writer.job.in_transaction(connection)
            job.using(key=f"{number}", delay="1h" if cancel else "0s").submit(number, PADDING)
    for number in range(count if cancel else 0):
        with writer.engine.begin() as connection:
            writer.job.in_transaction(connection).cancel(key=f"{number}")
    await eventually(lambda: not writer.outbox.backlog(), 120)  # type: ignore[no-untyped-call]
    return 0 if cancel else count


async def _applied(system: Tickwell, count: int) -> int:
    options = {"handler": "on_loop", "cron": "0 0 1 1 *", "zone": "UTC"}
    prefix = now()
    await system.client.apply_jobs(JobSpec(f"job-{prefix}-{n}", options) for n in range(count))
    return 0


WORKLOADS = [
    Workload("plain", "runs, to compare the rest with", 2000, partial(_runs_of, "on_loop")),
    Workload("tasks", "runs, submitted singly by many tasks", 1000, _one_by_one),
    Workload("keys", "runs with keys, each replaced once", 2000, _replaced),
    Workload("cancels", "runs, each cancelled by its key", 200, _cancelled),
    Workload("retries", "runs that fail once", 1000, partial(_runs_of, "retried")),
    Workload("snoozes", "runs that snooze once", 1000, partial(_runs_of, "snoozed")),
    Workload("limits", "runs, 20 at a time", 1000, partial(_runs_of, "limited")),
    Workload("shards", f"shards, {SHARDS} to a run", 1000, _shards),
    Workload("dependencies", "parents, each with its child", 1000, _dependencies),
    Workload("isolation", "runs in child processes", 500, partial(_runs_of, "isolated")),
    Workload("logging", f"runs that log {LINES} lines", 500, partial(_runs_of, "talkative")),
    Workload("arguments", "runs with 100 KiB of arguments", 100, _large_arguments),
    Workload("outbox", "runs, each from a transaction", 300, _outbox, WithOutbox),
    Workload(
        "outbox-cancels",
        "runs, submitted and cancelled through the outbox",
        100,
        partial(_outbox, cancel=True),
        WithOutbox,
    ),
    Workload(
        "follower", "runs, submitted singly to a follower", 1000, _one_by_one, ThroughFollower
    ),
    Workload(
        "distance", "runs, with SQL 2 ms away", 2000, partial(_runs_of, "on_loop"), FarFromDatabase
    ),
    Workload("apply", "cron jobs, made by one call", 100, _applied),
]
