"""A PgQueuer worker: `python -m bench.systems.pgqueuer_worker`, with DATABASE_URL set."""

import argparse
import gc
import os
from datetime import timedelta

import asyncpg
import msgspec
import uvloop
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager

from bench.stamps import open_stamper

ENTRYPOINT = "on_loop"
READY = "The worker is ready."

BATCH_SIZE = 500  # On one connection, which is quicker than a pool.
# A plan cached while the queue was empty halves the rate of a burst.
SESSION_SETTINGS = {"plan_cache_mode": "force_custom_plan", "jit": "off"}
YOUNG_OBJECTS = 50_000  # Between garbage collections.


def manager_for(queries: Queries) -> QueueManager:
    manager = QueueManager(queries)
    stamp = open_stamper()
    decode = msgspec.json.Decoder().decode

    @manager.entrypoint(ENTRYPOINT)
    async def on_loop(job: Job) -> None:
        stamp(decode(job.payload or b"")["number"])

    return manager


async def work_on_defaults(url: str) -> None:
    manager = manager_for(Queries(AsyncpgDriver(await asyncpg.connect(url))))
    print(READY)
    await manager.run()


async def work_tuned(url: str, poll_ms: float | None) -> None:
    connection = await asyncpg.connect(url, server_settings=SESSION_SETTINGS)
    manager = manager_for(Queries(AsyncpgDriver(connection)))
    if poll_ms is not None:
        manager.min_dequeue_poll_interval = timedelta(milliseconds=poll_ms)
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    print(READY)
    await manager.run(  # Each zero turns something off.
        batch_size=BATCH_SIZE, max_concurrent_tasks=0, log_aggregation_interval=timedelta(0)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--poll-ms", type=float, help="The shortest wait for a run to fall due.")
    flags = parser.parse_args()
    url = os.environ["DATABASE_URL"]
    uvloop.run(work_tuned(url, flags.poll_ms) if flags.tuned else work_on_defaults(url))


if __name__ == "__main__":
    main()
