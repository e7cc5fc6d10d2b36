"""A job for each feature. Each stamps once for each unit of work, as late in it as it can."""

import logging
import os

from bench.stamps import open_stamper
from bench.wide.outbox import OutboxJob
from bench.wide.shapes import LINES, SHARDS
from tickwell import App, Retry, Snooze, current_run

log = logging.getLogger(__name__)
stamp = open_stamper()
stamp_from_a_child = open_stamper(among_processes=True)

app = App("bench")


@app.job
async def on_loop(number: int, padding: str) -> None:
    stamp(number)


@app.job(retry=Retry(delays=["10ms"]))
async def retried(number: int, padding: str) -> None:
    if current_run().attempt == 1:
        raise ConnectionError("The first attempt always fails.")
    stamp(number)


@app.job
async def snoozed(number: int, padding: str) -> None:
    if not current_run().snoozes:
        raise Snooze("10ms")
    stamp(number)


@app.job(limit=20)
async def limited(number: int, padding: str) -> None:
    stamp(number)


@app.job(shards=SHARDS)
async def sharded(number: int, padding: str) -> None:
    stamp(number * SHARDS + current_run().shard)


@app.job
async def parent(number: int, padding: str) -> int:
    return number


@app.job(after=[parent])
async def child() -> None:
    stamp(current_run().parents["parent"])


@app.job(isolate=True)
def isolated(number: int, padding: str) -> None:
    stamp_from_a_child(number)


@app.job
async def talkative(number: int, padding: str) -> None:
    for line in range(LINES):
        log.info("Line %d of run %d: %s", line, number, padding)
    stamp(number)


if url := os.environ.get("BENCH_OUTBOX"):
    OutboxJob(app, url, stamp)
