"""Holds Ctrl-C back for a moment, in code that must not be left halfway."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """`KeyboardInterrupt` comes after the block. A program's own handler is left alone."""
    presses: list[object] = []
    replaced = None
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        with suppress(ValueError):  # Not the main thread, which alone is interrupted.
            replaced = signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    try:
        yield
    finally:
        if replaced:
            signal.signal(signal.SIGINT, replaced)
        if presses:
            raise KeyboardInterrupt
