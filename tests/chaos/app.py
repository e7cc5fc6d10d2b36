"""The app under test. A run's arguments tell its handler how long to take and how to end.

A handler returns the id of its attempt, so any result shows which attempt it came from.
"""

import asyncio
import time
from pathlib import Path

from tests.chaos.journal import journalled
from tickwell import App, GiveUp, Retry, Snooze, current_run

app = App("chaos")

THRICE = Retry(delays=["200ms", "1s"])
ONCE = Retry(attempts=1)
ENDLESS = 1e6  # Seconds. Only a kill ends it, so one that is dropped cannot go unseen.
NAP = 0.02


async def in_task(
    tag: str = "", seconds: float = 0, fails: int = 0, snoozes: int = 0, until_exists: str = ""
):
    with journalled():
        await asyncio.sleep(seconds)
        while until_exists and not Path(until_exists).exists():
            await asyncio.sleep(NAP)
        return _end(fails, snoozes)


def in_thread(tag: str = "", seconds: float = 0, fails: int = 0, snoozes: int = 0):
    with journalled():
        end = time.monotonic() + seconds
        while time.monotonic() < end:  # A thread can be interrupted only between calls.
            time.sleep(NAP)
        return _end(fails, snoozes)


def _end(fails, snoozes):
    """It snoozes so many times, and then fails so many tries; with -1, it gives up.

    Of a whole's shards, only the last fails.
    """
    run = current_run()
    if run.snoozes < snoozes:
        raise Snooze("300ms")
    if run.shard == run.shards - 1:
        if fails < 0:
            raise GiveUp("as asked")
        if run.attempt <= fails:
            raise RuntimeError("as asked")
    return run.start.attempt_id


async def slow_tick():
    return await in_task(seconds=1.2)


app.job(in_task, name="task", retry=THRICE)
app.job(in_task, name="task_once", retry=ONCE)
app.job(in_thread, name="thread", retry=THRICE)
app.job(in_thread, name="thread_once", retry=ONCE)
app.job(in_task, name="limited", retry=THRICE, limit=2)
app.job(in_task, name="rated", retry=THRICE, rate="10/s")
app.job(in_task, name="sharded", retry=THRICE, shards=3)
app.job(in_task, name="sharded_once", retry=ONCE, shards=2)
app.job(in_task, name="broadcast", retry=THRICE, shards="broadcast")
app.job(in_task, name="every", every="250ms", retry=THRICE, overlap="allow")
app.job(in_thread, name="cron", cron="* * * * * *", retry=THRICE, overlap="allow")
app.job(slow_tick, name="cron_once", cron="* * * * * ?", retry=ONCE, overlap="skip")
