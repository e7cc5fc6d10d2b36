"""Wait for a condition instead of for a fixed time."""

import asyncio
import inspect
import time

DEFAULT_TIMEOUT = 20.0
INTERVAL = 0.01
LONGEST_INTERVAL = 0.2


def wait_until(predicate, timeout=DEFAULT_TIMEOUT, *, interval=INTERVAL, what=""):
    """Call `predicate` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        _check_deadline(deadline, timeout, what, predicate, value)
        time.sleep(_pause(interval, deadline, timeout))
    return value


async def eventually(predicate, timeout=DEFAULT_TIMEOUT, *, interval=INTERVAL, what=""):
    """Like `wait_until`, on the event loop. `predicate` may return an awaitable."""
    deadline = time.monotonic() + timeout
    while True:
        value = predicate()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        _check_deadline(deadline, timeout, what, predicate, value)
        await asyncio.sleep(_pause(interval, deadline, timeout))


def _pause(interval, deadline, timeout):
    """Longer as the wait goes on, since asking often would slow what is being waited for."""
    waited = time.monotonic() - (deadline - timeout)
    return max(interval, min(waited / 5, LONGEST_INTERVAL))


def _check_deadline(deadline, timeout, what, predicate, value):
    if time.monotonic() > deadline:
        what = what or _source_of(predicate)
        raise AssertionError(f"Waited {timeout} s in vain for: {what}\nLast value: {value!r}")


def _source_of(predicate):
    try:
        return inspect.getsource(predicate).strip()
    except OSError, TypeError:
        return repr(predicate)
