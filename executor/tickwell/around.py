"""The wrappers that `@app.around` puts around handlers."""

import inspect
from collections.abc import Callable
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Literal

from tickwell.context import CurrentRun
from tickwell.errors import InvalidInput
from tickwell.handler import Handler, signature_of
from tickwell.values.text import quoted

type HandlerKind = Literal["async", "def"]


class Wrapper:
    """Makes a context manager for each attempt, from a generator or a function that returns one."""

    def __init__(self, function: Callable[[CurrentRun], Any], only: HandlerKind | None) -> None:
        self.name: str = getattr(function, "__name__", None) or quoted(function)
        if only not in (None, "async", "def"):
            raise InvalidInput(f"only is {quoted(only)}. Give 'async' or 'def'.", field="only")
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise self._refusal("is not a generator. Put `yield` where the handler should run.")
        try:
            signature_of(function).bind("run")
        except TypeError:
            raise self._refusal("must take one argument, the current run.") from None
        self._only = only
        self._is_async = inspect.isasyncgenfunction(inspect.unwrap(function))
        self.open: Callable[[CurrentRun], Any] = function
        if inspect.isgeneratorfunction(function):
            self.open = contextmanager(function)
        elif inspect.isasyncgenfunction(function):
            self.open = asynccontextmanager(function)

    def wraps(self, handler: Handler) -> bool:
        return self._only in (None, "async" if handler.is_async else "def")

    def check_fits(self, job: str, handler: Handler) -> None:
        # Skipping it quietly would run that handler without its transaction, or its lock.
        if self._is_async and not handler.is_async and self.wraps(handler):
            raise self._refusal(
                f"is async, so it cannot run in the thread of the `def` job {quoted(job)}. "
                "Make it a plain generator, or write @app.around(only='async')."
            )

    def _refusal(self, why: str) -> InvalidInput:
        return InvalidInput(f"The wrapper {self.name} {why}", field="around")
