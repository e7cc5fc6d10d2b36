"""An APScheduler process, which stores the runs that it is fed. See `fed_system.py`."""

import gc
import os
import socket
import sys

import msgspec
from apscheduler.executors.debug import DebugExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler

from bench.stamps import open_stamper
from bench.work import Run

stamp = open_stamper()


def handle(number: int, padding: str) -> None:
    stamp(number)


def start_scheduler(*, tuned: bool) -> BackgroundScheduler:
    url = os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:", 1)
    # Each of its transactions is one statement, so BEGIN and COMMIT only cost round trips.
    engine_options = {"isolation_level": "AUTOCOMMIT"} if tuned else {}
    scheduler = BackgroundScheduler(
        jobstores={"default": SQLAlchemyJobStore(url, engine_options=engine_options)},
        executors={"default": DebugExecutor()} if tuned else {},  # It calls with no thread between.
        job_defaults={"misfire_grace_time": None},  # Or it drops whatever is a second late.
        timezone="UTC",
    )
    scheduler.start()
    if tuned:
        gc.freeze()
    return scheduler


def main() -> None:
    scheduler = start_scheduler(tuned="--tuned" in sys.argv)
    listener = socket.create_server(os.environ["BENCH_SOCKET"], family=socket.AF_UNIX)
    feed, _ = listener.accept()
    for line in feed.makefile("rb"):
        for run in msgspec.json.decode(line):
            due_at = Run(run["arguments"]["number"], run["due"]).due_at
            scheduler.add_job(handle, "date", run_date=due_at, kwargs=run["arguments"])
        feed.sendall(b"\n")


if __name__ == "__main__":
    main()
