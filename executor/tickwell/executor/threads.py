"""Runs `def` handlers on threads, and interrupts them.

An interrupt is an exception that Python raises in the thread at its next call or loop, wherever
that is. Three rules keep it from reaching anything but the attempt that it is meant for:

1. It is sent only while the thread's gate is open, which is only around the handler.
2. After closing the gate the thread makes one more call, where a late interrupt lands.
3. A thread is interrupted at most once, and ends with that attempt. Whatever the handler left
   half done in thread-local state, such as a transaction, ends with it.
"""

import asyncio
import ctypes
import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from typing import Any

from tickwell.context import running
from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.endings import Ending
from tickwell.values.instants import monotonic_us

type _Call = Callable[[Attempt], Any]


class Interrupted(BaseException):
    """Raised in a `def` handler to stop it. `except Exception` lets it through."""


class Threads:
    """Starts threads as they are needed. `Slots` lets no more through than may run at once.

    Threads are woken one at a time, each by the last. So one thread gets through a row of brief
    attempts, where many would spend longer handing the GIL round than working.
    """

    def __init__(
        self, loop: asyncio.AbstractEventLoop, finish: Callable[[Attempt, Ending, int], None]
    ) -> None:
        self._loop = loop
        self._finish = finish
        self._queue: deque[tuple[Attempt, _Call]] = deque()
        self._bell: SimpleQueue[bool] = SimpleQueue()  # False tells a thread to end.
        self._waking = False
        self._done: deque[tuple[Attempt, Ending, int, bool]] = deque()
        self._collecting = False
        self._alive = 0
        self._busy = 0

    def run(self, attempt: Attempt, call: _Call) -> None:
        """Raises RuntimeError if a thread is needed and the system has none to give."""
        if self._busy == self._alive:
            # A daemon, so that a handler that cannot be stopped cannot keep the process alive.
            threading.Thread(target=self._work, name="tickwell-handler", daemon=True).start()
            self._alive += 1
        self._busy += 1
        self._queue.append((attempt, call))
        self._wake_one()

    def close(self) -> None:
        for _ in range(self._alive):
            self._bell.put(False)

    def _wake_one(self) -> None:
        if not self._waking:
            self._waking = True
            self._bell.put(True)

    def _take(self) -> tuple[Attempt, _Call] | None:
        """Waits for work. None once it is closed."""
        while True:
            try:
                work = self._queue.popleft()
            except IndexError:
                if not self._bell.get():
                    return None
                self._waking = False
            else:
                if self._queue:  # This one may take long.
                    self._wake_one()
                return work

    def _work(self) -> None:
        while work := self._take():
            attempt, call = work
            gate = _Gate()
            ending = Context().run(_run_handler, attempt, call, gate)
            self._done.append((attempt, ending, monotonic_us(), gate.interrupted))
            if not self._collecting:
                self._collecting = True
                with suppress(RuntimeError):  # The executor has gone, and its loop is closed.
                    self._loop.call_soon_threadsafe(self._collect)
            if gate.interrupted:
                return

    def _collect(self) -> None:
        self._collecting = False
        while self._done:
            attempt, ending, ended_at_us, thread_ended = self._done.popleft()
            self._busy -= 1
            self._alive -= thread_ended
            self._finish(attempt, ending, ended_at_us)


class _Gate:
    __slots__ = ("_lock", "_thread_id", "interrupted")

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread_id: int | None = threading.get_ident()
        self.interrupted = False

    def interrupt(self) -> None:
        if self.interrupted:
            return
        with self._lock:
            if self._thread_id is not None:
                self.interrupted = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(self._thread_id), ctypes.py_object(Interrupted)
                )

    def close(self) -> None:
        with self._lock:
            self._thread_id = None
        _let_interrupt_land()


def _run_handler(attempt: Attempt, call: _Call, gate: _Gate) -> Ending:
    running.set(attempt)
    try:
        try:
            attempt.halt = gate.interrupt
            if not attempt.begin():
                return endings.HANDED_BACK
            value = call(attempt)
        finally:
            gate.close()
        ending = endings.returned(value)
    except BaseException as error:
        ending = endings.raised(error)
    if gate.interrupted and attempt.stopped_as is not None:
        _release_logging_locks()
        return endings.stopped(attempt.stopped_as, ending)
    return ending


def _let_interrupt_land() -> None:
    """Python looks for a pending exception on entering any function."""


def _release_logging_locks() -> None:
    """A log handler may take its lock outside `try`, so an interrupt can leave this thread with it.

    Every thread that logs would then hang, the event loop's included.
    """
    internals: Any = logging
    handlers = [reference() for reference in list(internals._handlerList)]
    for lock in (internals._lock, *(each.lock for each in handlers if each and each.lock)):
        while getattr(lock, "_is_owned", bool)():
            lock.release()
