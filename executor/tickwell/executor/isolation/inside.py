"""An isolated process's own end: it loads the app, and runs one handler after another."""

import asyncio
import io
import logging
import os
import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from contextvars import Context
from functools import cached_property, partial
from types import FrameType

import msgspec

from tickwell.context import CurrentRun, running
from tickwell.errors import TickwellError
from tickwell.executor import endings
from tickwell.executor.capture import LOG_FORMAT, LOG_TIME_FORMAT, capture_everything, capturing
from tickwell.executor.endings import Ending
from tickwell.executor.isolation import messages, recipe
from tickwell.executor.offer import Offer
from tickwell.executor.own_loop import new_loop, run_until_done
from tickwell.executor.threads import Interrupted
from tickwell.json_logs import start_json_logging
from tickwell.v1.executor_pb2 import Start
from tickwell.values.text import cut, storable

PROGRESS_SECONDS = 0.1


def serve(socket_fd: int, executors_stdout: int, executors_stderr: int) -> None:
    for fd in (socket_fd, executors_stdout, executors_stderr):
        os.set_inheritable(fd, False)
    sys.stdout, sys.stderr = _Output(executors_stdout, 1), _Output(executors_stderr, 2)
    capture_everything(partial(_write_log, os.dup(1)))
    with capturing(), socket.socket(fileno=socket_fd) as line, line.makefile("rb") as questions:
        server = _Server(line)
        if (first := questions.readline()) and server.load(first):
            for question in questions:
                server.run(Start.FromString(msgspec.json.decode(question, type=messages.Run).start))


def _write_log(fd: int, text: str) -> None:
    data = memoryview(storable(text).encode())
    while data:
        data = data[os.write(fd, data) :]


class _Output(io.TextIOWrapper):
    """Writes to the executor's own output, while a child that is given it writes to the log."""

    def __init__(self, fd: int, log_fd: int) -> None:
        buffer = io.BufferedWriter(io.FileIO(fd, "w"))
        super().__init__(buffer, "utf-8", "backslashreplace", line_buffering=True)
        self._log_fd = log_fd

    def fileno(self) -> int:
        return self._log_fd


class _Server:
    def __init__(self, line: socket.socket) -> None:
        self._line = line
        self._lock = threading.Lock()
        self._pid = os.getpid()
        self._offers: dict[str, Offer] = {}
        self._run: CurrentRun | None = None
        self._task: asyncio.Task[Ending] | None = None
        self._may_interrupt = False
        self._terminated = False

    def load(self, question: bytes) -> bool:
        given = msgspec.json.decode(question, type=recipe.Recipe)
        if given.json_logs:
            start_json_logging(logging.WARNING)
        try:
            self._offers = recipe.follow_recipe(given)
        except TickwellError as error:
            self._say(messages.Loaded(storable(str(error))))
            return False
        except BaseException as error:
            traceback.print_exc()
            why = endings.raised(error).error
            self._say(messages.Loaded(f"An isolated process could not load the app: {why}"))
            return False
        logging.basicConfig(format=LOG_FORMAT, datefmt=LOG_TIME_FORMAT)
        for name, level in given.log_levels.items():
            logging.getLogger(name).setLevel(level)
        threading.Thread(target=self._pass_on_progress, name="tickwell", daemon=True).start()
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        if not all(offer.threaded for offer in self._offers.values()):
            asyncio.set_event_loop(self._loop)
        self._say(messages.Loaded())
        return True

    def run(self, start: Start) -> None:
        offer = self._offers[start.handler or start.job]
        self._run = run = CurrentRun(start)
        context = Context()
        context.run(running.set, run)
        signal.signal(signal.SIGTERM, self._on_terminate)
        if offer.threaded:
            ending = context.run(self._call, offer, run)
        else:
            self._task = task = self._loop.create_task(self._await(offer, run), context=context)
            run_until_done(self._loop, task)
            ending = (
                endings.failed("The handler was cancelled.") if task.cancelled() else task.result()
            )
        self._run = self._task = None
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if os.getpid() != self._pid:  # The handler forked, and the copy has returned too.
            os._exit(0)
        if self._terminated:
            self._say(messages.Terminated(ending.traceback))
            signal.raise_signal(signal.SIGTERM)
        self._say(messages.Ended(ending))

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """One for all runs, so that what they keep on it, such as a connection pool, lasts."""
        return new_loop()

    def _call(self, offer: Offer, run: CurrentRun) -> Ending:
        try:
            try:
                self._allow_interrupt()
                value = offer.call(run)
            finally:
                self._may_interrupt = False
        except BaseException as error:
            return endings.raised(error)
        return endings.returned(value)

    async def _await(self, offer: Offer, run: CurrentRun) -> Ending:
        try:
            try:
                self._allow_interrupt()
                value = await offer.call(run)
            finally:
                self._may_interrupt = False
        except BaseException as error:
            return endings.raised(error)
        return endings.returned(value)

    def _allow_interrupt(self) -> None:
        self._may_interrupt = True
        if self._terminated:
            raise Interrupted

    def _on_terminate(self, number: int, frame: FrameType | None) -> None:
        """Stops the handler as it would be stopped in the executor, so that its `finally` runs."""
        self._terminated = True
        if not self._may_interrupt:
            return
        self._may_interrupt = False
        if self._task is None or self._task is asyncio.current_task(self._loop):
            raise Interrupted
        self._loop.call_soon_threadsafe(self._task.cancel)

    def _pass_on_progress(self) -> None:
        told = None
        while True:
            time.sleep(PROGRESS_SECONDS)
            if (run := self._run) and (latest := run.latest_progress) and latest is not told:
                fraction, message = told = latest
                self._say(messages.Progressed(run.start.attempt_id, (fraction, cut(message))))

    def _say(self, message: messages.Answer) -> None:
        with self._lock, suppress(OSError):  # The executor has gone, and the warden is coming.
            self._line.sendall(messages.as_line(message))
