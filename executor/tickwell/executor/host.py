"""Drains the executors inside a service when that service is told to stop, or exits."""

import concurrent.futures.thread  # noqa: F401 (see the end of this file)
import os
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from tickwell.executor.core import Executor

# True for one on a background thread. One on the host's loop cannot outlive that loop.
_executors: dict[Executor, bool] = {}


def enrol(executor: Executor, *, in_background: bool) -> None:
    _executors[executor] = in_background
    hosts = signal.getsignal(signal.SIGTERM)
    # None means a handler that was set from C, which Python could not call.
    if _on_main_thread() and hosts not in (signal.SIG_IGN, None) and not isinstance(hosts, _Hook):
        signal.signal(signal.SIGTERM, _Hook(hosts))


def withdraw(executor: Executor) -> None:
    _executors.pop(executor, None)
    hook = signal.getsignal(signal.SIGTERM)
    if _on_main_thread() and not _executors and isinstance(hook, _Hook):
        signal.signal(signal.SIGTERM, hook.hosts)


class _Hook:
    """Starts the drain, and then does what SIGTERM would have done."""

    def __init__(self, hosts: Callable[[int, FrameType | None], Any] | int | None) -> None:
        self.hosts = hosts

    def __call__(self, number: int, frame: FrameType | None) -> None:
        executors = list(_executors)
        for executor in executors:
            executor.drain()
        if callable(self.hosts):
            self.hosts(number, frame)
        elif signal.getsignal(number) is self:  # Otherwise a later handler is in charge.
            signal.signal(number, signal.SIG_DFL)
            # Not here: the main thread may be holding a lock that a handler needs to finish.
            threading.Thread(target=_terminate_after, args=(executors,)).start()


def _terminate_after(executors: list[Executor]) -> None:
    _wait_for(executors)
    os.kill(os.getpid(), signal.SIGTERM)


def _drain_at_exit() -> None:
    executors = [executor for executor, in_background in list(_executors.items()) if in_background]
    for executor in executors:
        executor.drain()
    _wait_for(executors)


def _wait_for(executors: list[Executor]) -> None:
    for executor in executors:
        executor.ended.wait(executor.longest_drain_seconds + 1)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


# By the time `atexit` runs, thread pools refuse work, and with them `asyncio.to_thread` and name
# look-ups. This is the hook that shuts them down, and the last to register runs first.
threading._register_atexit(_drain_at_exit)  # type: ignore[attr-defined]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executors.clear)
