"""The app that Celery's workers run."""

import gc
import os
from functools import partialmethod

from celery import Celery, signals  # type: ignore[import-untyped]
from kombu.asynchronous import Hub

from bench.stamps import open_stamper

app = Celery(broker=os.environ["DATABASE_URL"])
stamp = open_stamper(among_processes=True)


def handle(number: int, padding: str) -> None:
    stamp(number)


def announce(**_: object) -> None:
    gc.freeze()
    os.write(1, b"The worker is ready.\n")  # Celery has taken `sys.stdout` over.


if os.environ.get("BENCH_TUNED"):
    # Its loop fires ten timers and then sleeps for a second, unless a socket wakes it. With the
    # solo pool none does, and no setting changes these numbers.
    Hub.fire_timers = partialmethod(  # type: ignore[method-assign,assignment]
        Hub.fire_timers, min_delay=0.001, max_delay=0.02, max_timers=1000
    )
app.task(handle, name="stamp")
signals.worker_ready.connect(announce)
