"""An app that declares BENCH_JOBS jobs, each with the cron in BENCH_CRON."""

import os

from bench.stamps import open_stamper
from bench.work import tick_number
from tickwell import App, current_run

stamp = open_stamper()

app = App("bench", zone="UTC")


async def on_tick(job: int) -> None:
    stamp(tick_number(int(current_run().due_at.timestamp()), job))


for job in range(int(os.environ["BENCH_JOBS"])):
    app.job(name=f"cron-{job}", cron=os.environ["BENCH_CRON"], arguments={"job": job})(on_tick)
