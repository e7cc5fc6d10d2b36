"""Copies what a handler logs or prints to its run's log.

The hooks only watch. No handler is added to any logger and no level is changed, so the process
writes exactly what it would have. The run is found through a context variable, which is why runs
that share a thread or a logger never mix.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import IO, Any

from tickwell.context import running
from tickwell.executor.attempt import Attempt

LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
LOG_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"

# True while something that is already copied is on its way out, as a record is to stderr.
_copied: ContextVar[bool] = ContextVar("tickwell.copied", default=False)

_formatter = logging.Formatter(
    "%(asctime)s.%(msecs)03dZ %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%S"
)
_formatter.converter = time.gmtime

_lock = threading.Lock()
_users = 0
_hooks = ExitStack()
# Kept after use: `print` on another thread holds no reference of its own to `sys.stdout`.
_tees: list[_Tee] = []
_only_log: Callable[[str], object] | None = None

if hasattr(os, "register_at_fork"):  # A handler's child has no way to the leader but a pipe.
    os.register_at_fork(after_in_child=lambda: _copied.set(_only_log is None))


def capture_everything(write: Callable[[str], object]) -> None:
    """For a process that runs one attempt at a time, so that all it writes is that attempt's."""
    global _only_log
    _only_log = write


@contextmanager
def capturing() -> Iterator[None]:
    """The hooks are in place while any thread is inside this."""
    global _users
    with _lock:
        _users += 1
        if _users == 1:
            _tees.clear()
            _hooks.enter_context(_hooked(logging.Logger, "callHandlers", _watch_records()))
        for name in ("stdout", "stderr"):  # Each time, since the host may have replaced them.
            if not isinstance(stream := getattr(sys, name), _Tee | None):
                _tees.append(_Tee(stream))
                _hooks.enter_context(_hooked(sys, name, _tees[-1]))
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _hooks.close()


@contextmanager
def _hooked(owner: object, name: str, hook: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, hook)
    yield
    if getattr(owner, name) is hook:  # Otherwise the host has put its own on top.
        setattr(owner, name, original)


def _current_log() -> Callable[[str], object] | None:
    if _copied.get():
        return None
    attempt = running.get(None)
    return attempt.write_log if isinstance(attempt, Attempt) else _only_log


def _watch_records() -> Callable[[logging.Logger, logging.LogRecord], None]:
    # Every record that passes its logger's level and filters goes through here exactly once,
    # whether or not it propagates.
    call_handlers = logging.Logger.callHandlers

    def watch(logger: logging.Logger, record: logging.LogRecord) -> None:
        if not (write_log := _current_log()):
            return call_handlers(logger, record)
        # The host's own handlers report a record that cannot be formatted. This one is a copy,
        # since formatting leaves cached text on it that the host's formatters would use.
        with suppress(Exception):
            line = _formatter.format(logging.makeLogRecord(record.__dict__))
            write_log(line + "\n")
        return _pass_on(call_handlers, logger, record)

    return watch


class _Tee:
    """Stands in for `sys.stdout` or `sys.stderr`, or for the `buffer` of one."""

    def __init__(self, stream: IO[Any]) -> None:
        self.__dict__["_stream"] = stream

    def write(self, data: Any) -> Any:
        if not (write_log := _current_log()):
            return self._stream.write(data)
        written = _pass_on(self._stream.write, data)
        text = data if isinstance(data, str) else bytes(data).decode(errors="backslashreplace")
        write_log(text)
        return written

    def writelines(self, lines: Iterable[Any]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        _pass_on(self._stream.flush)

    @property
    def buffer(self) -> _Tee:
        return _Tee(self._stream.buffer)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._stream, name, value)


def _pass_on[T](function: Callable[..., T], *args: object) -> T:
    token = _copied.set(True)
    try:
        return function(*args)
    finally:
        _copied.reset(token)
