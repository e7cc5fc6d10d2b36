"""The app that tests run in other processes. `helpers.Shop` is the other end."""

import asyncio
import ctypes
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from tickwell import App, Retry, current_run

app = App(os.environ["SHOP_NAME"])
FOLDER = Path(os.environ["SHOP_FOLDER"])


def note(word):
    with open(FOLDER / f"run-{current_run().id}", "a") as journal:
        journal.write(f"{word}\n")


def released():
    return (FOLDER / "release").exists()


def idle():
    """Python acts on a signal that another thread happened to take only when a sleep is over."""
    while True:
        time.sleep(0.05)


@app.job
async def hog():
    note("started")
    # A PyDLL keeps the GIL for as long as its call takes.
    wait = f"until [ -e {FOLDER}/release ] || ! kill -0 $PPID; do sleep 0.1; done"
    ctypes.PyDLL(None).system(wait.encode())


@app.job
async def quick():
    note("ran")


@app.job
async def in_task():
    note("started")
    print("before")
    try:
        while not released():
            await asyncio.to_thread(time.sleep, 0.01)
    except asyncio.CancelledError:
        note("stopped")
        raise
    logging.getLogger("shop").info("after")
    note("finished")


@app.job
def in_thread():
    note("started")
    while not released():
        time.sleep(0.01)
    note("finished")


only_once = app.job(in_task, name="only_once", retry=Retry(attempts=1))


@app.job
def unstoppable():
    note("started")
    time.sleep(600)


@app.job
async def unstoppable_task():
    note("started")
    while True:
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(600)
