"""Isolated handlers. Tests give the app its name and node, and run it in their own process."""

import asyncio
import ctypes
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextvars import ContextVar
from pathlib import Path

from tickwell import App, GiveUp, Retry, Snooze, current_run

app = App(os.environ["ISOLATED_APP"])
isolated = app.job(isolate=True, retry=Retry(attempts=1))
wrapped = ContextVar("wrapped", default=False)


@app.around
def mark(run):
    wrapped.set(True)
    yield


@isolated
def where():
    return {"pid": os.getpid(), "wrapped": wrapped.get(), "key": current_run().key}


@isolated
async def where_async():
    await asyncio.sleep(0)
    return {"pid": os.getpid(), "wrapped": wrapped.get(), "next": (await where.asubmit()).id}


@isolated
def talk():
    print("print")
    logging.getLogger("shop").warning("record")
    ctypes.CDLL(None).printf(b"C \xff\n")
    subprocess.run(["echo", "child"], stdout=sys.stdout)
    forked = multiprocessing.get_context("fork").Process(target=print, args=["fork"])
    forked.start()
    forked.join()
    print("no newline", end="", file=sys.stderr)


@isolated
def end(how: str):
    match how:
        case "snooze" if not current_run().snoozes:
            raise Snooze(0)
        case "give up":
            raise GiveUp("no such order")
        case "raise":
            raise KeyError("sku")
        case "exit":
            os._exit(3)
        case "segfault":
            ctypes.string_at(0)
        case "out of memory":
            os.kill(os.getpid(), signal.SIGKILL)


@isolated
def hold(until: Path):
    current_run().progress(0.5, "half")
    while not until.exists():
        time.sleep(0.005)
    return os.getpid()


@isolated
def stubborn():
    """Neither it nor its child heeds TERM."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid)
    sum(range(10**15))  # One call into C, which no exception can interrupt.


@isolated
async def tidy():
    try:
        print(os.getpid())
        await asyncio.sleep(600)
    finally:
        await asyncio.sleep(0)
        print("tidied")


@app.job(isolate=True, retry=Retry(attempts=1), timeout="100ms")
async def spin():
    print("spinning")
    while True:
        pass
