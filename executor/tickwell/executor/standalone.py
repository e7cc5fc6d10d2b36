"""An executor that has a process to itself."""

import asyncio
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from tickwell.executor.capacity import Capacity
from tickwell.executor.capture import capturing
from tickwell.executor.core import Executor
from tickwell.executor.loading import load_app
from tickwell.executor.own_loop import run_and_close
from tickwell.values.durations import Duration

LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"


def run_executor(
    target: str,
    *,
    url: str | None = None,
    token: str | None = None,
    slots: int | None = None,
    threads: int | None = None,
    drain: Duration | None = None,
) -> None:
    """Runs the app that `target` names, as `MODULE:APP`, until SIGTERM or SIGINT has drained it.

    Call it on the main thread. Raises `TickwellError` if the app cannot be found or is refused.
    """
    capacity = Capacity.resolve(slots=slots, threads=threads, drain=drain)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a pipe would hold prints back.
    # From before the import, since a module may keep its own reference to `sys.stdout`.
    with capturing():
        app = load_app(target)
        app.configure(url=url, token=token)
        logging.basicConfig(level=logging.INFO, format=LOG_FORMAT)
        loop = _new_loop()
        executor = Executor(app, capacity, loop)
        # A full collection would otherwise walk every imported module, and make starts late.
        gc.freeze()
        with _stopping_on_signals(executor):
            run_and_close(loop, executor.task)
    executor.task.result()


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


@contextmanager
def _stopping_on_signals(executor: Executor) -> Iterator[None]:
    """The first signal drains, the second cuts handlers short, and the third kills."""
    steps = [executor.drain, executor.cut_short]
    own_pid = os.getpid()

    def on_signal(number: int, frame: FrameType | None) -> None:
        if steps and os.getpid() == own_pid:  # A child that a handler forked inherits this.
            steps.pop(0)()
        else:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = {each: signal.signal(each, on_signal) for each in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
