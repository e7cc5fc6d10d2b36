"""The client for code that blocks."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, Self

from tickwell.client.channels import Channels
from tickwell.client.methods import Method, Methods, give_methods
from tickwell.client.plan import Emit, Pause, Try
from tickwell.errors import TickwellError


def _advance(plan: Generator[Any, Any, Any], channels: Channels) -> Any:
    """Runs a plan until it returns or emits something, and returns that."""
    resume: Callable[[Any], Any] = plan.send
    outcome: object = None
    while True:
        try:
            step = resume(outcome)
        except StopIteration as end:
            return end.value
        resume, outcome = plan.send, None
        if isinstance(step, Try):
            try:
                outcome = channels.send(step)
            except TickwellError as error:
                resume, outcome = plan.throw, error.with_traceback(None)
        elif isinstance(step, Pause):
            time.sleep(max(step.seconds, 0))
        else:
            return step


def _blocking(plan: Method) -> Method:
    def method(self: Client, /, *args: Any, **kwargs: Any) -> Any:
        return _advance(plan(self, *args, **kwargs), self._channels)

    return method


def _iterated(plan: Method) -> Method:
    def method(self: Client, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
        stream = plan(self, *args, **kwargs)
        while isinstance(step := _advance(stream, self._channels), Emit):
            yield step.item

    return method


class Client(Methods):
    """Submits and manages runs. Make one and keep it: it is safe across threads and forks."""

    def close(self) -> None:
        """Closes the connections. A later call would make new ones."""
        self._channels.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


give_methods(Client, _blocking, _iterated)
