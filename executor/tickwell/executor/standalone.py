"""An executor that has a process to itself."""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Unpack

from tickwell.app import App
from tickwell.errors import InvalidInput
from tickwell.executor.capacity import Capacity, ExecutorOptions
from tickwell.executor.capture import LOG_FORMAT, LOG_TIME_FORMAT, capturing
from tickwell.executor.core import Executor
from tickwell.executor.loading import load_app
from tickwell.executor.own_loop import new_loop, run_and_close
from tickwell.values.text import quoted

# A batch of attempts makes so many objects and no cycles. Collecting sooner only costs time.
YOUNG_OBJECTS = 50_000


def run_executor(
    target: str | None = None,
    *,
    app: str | None = None,
    url: str | None = None,
    token: str | None = None,
    **options: Unpack[ExecutorOptions],
) -> None:
    """Runs the app that `target` names, as `MODULE:APP`, until SIGTERM or SIGINT has drained it.

    With no target, it runs only the programs of the app named `app`, or by TICKWELL_APP. Call it on
    the main thread. Raises `TickwellError` if the app cannot be found or is refused.
    """
    capacity = Capacity.resolve(**options)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a pipe would hold prints back.
    # From before the import, since a module may keep its own reference to `sys.stdout`.
    with capturing():
        found = _find_app(target, app, capacity)
        found.configure(url=url, token=token)
        logging.basicConfig(level=logging.INFO, format=LOG_FORMAT, datefmt=LOG_TIME_FORMAT)
        loop = new_loop()
        executor = Executor(found, capacity, loop, target)
        # A full collection would otherwise walk every imported module, and make starts late.
        gc.freeze()
        gc.set_threshold(max(gc.get_threshold()[0], YOUNG_OBJECTS))
        with _stopping_on_signals(executor):
            run_and_close(loop, executor.task)
    executor.task.result()


def _find_app(target: str | None, name: str | None, capacity: Capacity) -> App:
    if target is not None:
        app = load_app(target)
        if name and name != app.name:
            raise InvalidInput(
                f"--app is {quoted(name)}, but {target} is the app {quoted(app.name)}. Drop --app.",
                field="app",
            )
        return app
    name = name or os.environ.get("TICKWELL_APP")
    if not (name and (capacity.allow_scripts or capacity.allow_http)):
        raise InvalidInput(
            "There is nothing to run. Give MODULE:APP, or --app NAME with --allow-scripts or "
            "--allow-http PREFIX.",
            field="target",
        )
    return App(name)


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
