"""A declared job: still its function, and also the way to submit runs of it."""

from __future__ import annotations

import functools
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack

from tickwell.checks import refuse_unknown
from tickwell.client import CancelEffect, RescheduleEffect, SubmitOptions, SubmittedRun
from tickwell.errors import InvalidInput
from tickwell.handler import Handler
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.durations import Duration
from tickwell.values.text import quoted

if TYPE_CHECKING:
    from tickwell.app import App

P = ParamSpec("P")
R = TypeVar("R")


class Submitter(Generic[P]):
    """A job with a set of submission options. It can be kept and used again."""

    def __init__(self, job: Job[P, Any], options: SubmitOptions) -> None:
        self._job = job
        self._options = options

    def submit(self, /, *args: P.args, **kwargs: P.kwargs) -> SubmittedRun:
        """Stores a run with these arguments, and returns once it is committed."""
        arguments = self._named(args, kwargs)
        return self._job.app.client.submit(
            self._job.name, arguments, accept_undeclared=True, **self._options
        )

    async def asubmit(self, /, *args: P.args, **kwargs: P.kwargs) -> SubmittedRun:
        arguments = self._named(args, kwargs)
        return await self._job.app.async_client.submit(
            self._job.name, arguments, accept_undeclared=True, **self._options
        )

    def _named(self, args: tuple[object, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._job.handler.bind(args, kwargs)
        except InvalidInput as error:
            raise about_job(self._job.name, error) from None


class Job(Submitter[P], Generic[P, R]):
    """What `@app.job` makes of a function. Calling it calls the function, here and now."""

    def __init__(
        self,
        app: App,
        name: str,
        handler: Handler,
        definition: JobDefinition,
        *,
        isolate: bool = False,
        was: tuple[str, ...] = (),
    ) -> None:
        super().__init__(self, {})
        functools.update_wrapper(self, handler.function, updated=())
        self.app = app
        self.name = name
        self.handler = handler
        self.definition = definition
        self.isolate = isolate
        self.was = was

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self.handler.function(*args, **kwargs)
        return result

    def using(self, **options: Unpack[SubmitOptions]) -> Submitter[P]:
        """Gives options to a submission, apart from the handler's own arguments.

        Args:
            delay: The run is due this long from now.
            at: Or it is due at this aware time.
            key: Your own name for the run. It names one unfinished run of the job.
            if_exists: When the key is taken: "keep" (the default), "replace" or "error".
            unique_for: The run still holds its key this long after it has ended.
            priority: Among the job's due runs, higher goes first.
            expires: No attempt starts after this: a time, or a duration from the due time.
            request_id: Makes the submission safe to repeat.
        """
        refuse_unknown(options, SubmitOptions.__annotations__, of="a submission")
        return Submitter(self, options)

    def cancel(self, *, key: str) -> CancelEffect:
        """Makes sure that no further attempt of the run starts, and says how it found the run."""
        return self.app.client.cancel(self.name, key=key)

    async def acancel(self, *, key: str) -> CancelEffect:
        return await self.app.async_client.cancel(self.name, key=key)

    def reschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> RescheduleEffect:
        """Moves a waiting run to `delay` from now, or to `at`."""
        return self.app.client.reschedule(self.name, key=key, delay=delay, at=at)

    async def areschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> RescheduleEffect:
        return await self.app.async_client.reschedule(self.name, key=key, delay=delay, at=at)

    def __repr__(self) -> str:
        return f"<Job {self.name} of {self.app.name}>"


def about_job(name: str, refusal: InvalidInput) -> InvalidInput:
    return InvalidInput(f"Job {quoted(name)}: {refusal}", field=refusal.field)
