"""A job as an executor offers it: its handler, inside the app's wrappers."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    ExitStack,
)
from typing import Any

from tickwell import tracing
from tickwell.around import Wrapper
from tickwell.context import CurrentRun
from tickwell.errors import InvalidInput
from tickwell.executor.arguments import reader_for
from tickwell.job import Job, about_job
from tickwell.v1.executor_pb2 import Declaration
from tickwell.values.text import quoted


class Offer:
    def __init__(self, job: Job[..., Any], wrappers: Sequence[Wrapper]) -> None:
        self.threaded = not job.handler.is_async
        self.isolated = job.isolate
        self.declaration = Declaration(
            job=job.name,
            definition=job.definition,
            threaded=self.threaded or self.isolated,  # A process is dearer than a thread.
            was=job.was,
        )
        self._function = job.handler.function
        self._wrappers = [wrapper for wrapper in wrappers if wrapper.wraps(job.handler)]
        if tracing.in_use():
            self._wrappers.insert(0, Wrapper(tracing.attempt_span, only=None))
        try:
            self._read = reader_for(job.handler).read
        except InvalidInput as error:
            raise about_job(job.name, error) from None
        # Gives the handler's result if it is threaded, and otherwise an awaitable of that.
        self.call: Callable[[CurrentRun], Any] = self._call_bare
        if self.threaded:
            self.call = self._call_in_thread
        elif self._wrappers:
            self.call = self._call_in_task

    def _call_bare(self, run: CurrentRun) -> Any:
        return self._function(**self._read(run.start.arguments_json))

    def _call_in_thread(self, run: CurrentRun) -> Any:
        if not self._wrappers:
            return _finished(self._call_bare(run))
        with ExitStack() as stack:
            for wrapper in self._wrappers:
                stack.enter_context(_plain_manager(wrapper, wrapper.open(run)))
            return _finished(self._call_bare(run))

    async def _call_in_task(self, run: CurrentRun) -> Any:
        async with AsyncExitStack() as stack:
            for wrapper in self._wrappers:
                manager = wrapper.open(run)
                if isinstance(manager, AbstractAsyncContextManager):
                    await stack.enter_async_context(manager)
                else:
                    stack.enter_context(_plain_manager(wrapper, manager))
            return await self._call_bare(run)


def _plain_manager(wrapper: Wrapper, manager: object) -> AbstractContextManager[object]:
    if isinstance(manager, AbstractContextManager):
        return manager
    raise InvalidInput(
        f"The wrapper {wrapper.name} returned {quoted(manager)}, which `with` cannot enter. "
        "Put `yield` where the handler should run.",
        field="around",
    )


def _finished(value: object) -> object:
    """Refuses to call it a success when none of the handler's code has run."""
    if value is not None and (inspect.iscoroutine(value) or inspect.isgenerator(value)):
        value.close()
        raise InvalidInput(
            f"The handler returned a {type(value).__name__}, which nothing would run. "
            "If a decorator wraps an `async def`, make its wrapper `async def` too.",
            field="handler",
        )
    return value
