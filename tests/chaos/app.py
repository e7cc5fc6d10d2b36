"""The app under test. A run's arguments tell its handler how long to take and how to end."""

import asyncio
import time
from pathlib import Path

from tests.chaos.journal import journalled
from tickwell import App, GiveUp, Retry, Snooze, current_run

app = App("chaos")

THRICE = Retry(delays=["200ms", "1s"])
ONCE = Retry(attempts=1)


async def in_task(
    tag: str = "", seconds: float = 0, fails: int = 0, snoozes: int = 0, until_exists: str = ""
):
    with journalled():
        await asyncio.sleep(seconds)
        while until_exists and not Path(until_exists).exists():
            await asyncio.sleep(0.02)
        _end(fails, snoozes)


def in_thread(tag: str = "", seconds: float = 0, fails: int = 0, snoozes: int = 0):
    with journalled():
        time.sleep(seconds)
        _end(fails, snoozes)


def _end(fails, snoozes):
    """It snoozes so many times, and then fails so many tries; with -1, it gives up."""
    run = current_run()
    if run.snoozes < snoozes:
        raise Snooze("300ms")
    if fails < 0:
        raise GiveUp("as asked")
    if run.attempt <= fails:
        raise RuntimeError("as asked")


async def slow_tick():
    await in_task(seconds=1.2)


app.job(in_task, name="task", retry=THRICE)
app.job(in_task, name="task_once", retry=ONCE)
app.job(in_thread, name="thread", retry=THRICE)
app.job(in_thread, name="thread_once", retry=ONCE)
app.job(in_task, name="rate", every="250ms", retry=THRICE, overlap="allow")
app.job(in_thread, name="cron", cron="* * * * * *", retry=THRICE, overlap="allow")
app.job(slow_tick, name="cron_once", cron="* * * * * ?", retry=ONCE, overlap="skip")

# The last outlasts its period, so some of its ticks are skipped. Those of the others never are.
NO_OVERLAP = {"cron_once"}

# Stated again, so that the checker need not trust the product's arithmetic.
PERIODS = {"rate": 250_000, "cron": 1_000_000, "cron_once": 1_000_000}
ATTEMPTS_ALLOWED = {name: 1 if name.endswith("_once") else 3 for name in app.jobs}
