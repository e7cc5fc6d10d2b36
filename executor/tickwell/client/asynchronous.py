"""The client for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Callable, Generator
from functools import cached_property
from typing import Any, Self

from tickwell.client.coalescer import Coalescer
from tickwell.client.methods import Method, Methods, give_methods
from tickwell.client.plan import Emit, Pause, Try
from tickwell.errors import TickwellError


async def _advance(plan: Generator[Any, Any, Any], coalescer: Coalescer) -> Any:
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
                outcome = await coalescer.send(step)
            except TickwellError as error:
                resume, outcome = plan.throw, error.with_traceback(None)
        elif isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
        else:
            return step


def _awaited(plan: Method) -> Method:
    async def method(self: AsyncClient, /, *args: Any, **kwargs: Any) -> Any:
        return await _advance(plan(self, *args, **kwargs), self._coalescer)

    return method


def _iterated(plan: Method) -> Method:
    async def method(self: AsyncClient, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        stream = plan(self, *args, **kwargs)
        while isinstance(step := await _advance(stream, self._coalescer), Emit):
            yield step.item

    return method


class AsyncClient(Methods):
    """`Client` for asyncio. It belongs to no one loop, and concurrent `submit`s share a request."""

    async def close(self) -> None:
        """Closes the connections. A later call would make new ones."""
        self._channels.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @cached_property
    def _coalescer(self) -> Coalescer:
        return Coalescer(self._channels)


give_methods(AsyncClient, _awaited, _iterated)
