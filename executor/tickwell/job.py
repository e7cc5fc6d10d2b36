"""A declared job: still its function, and also the way to submit runs of it."""

import functools
from datetime import datetime
from typing import Any, Unpack

from tickwell.checks import refuse_unknown
from tickwell.client import CancelEffect, RescheduleEffect, SubmitOptions, SubmittedRun
from tickwell.errors import InvalidInput, WrongState
from tickwell.handler import Handler
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.durations import Duration
from tickwell.values.text import quoted
lazy from tickwell.app import App
lazy from tickwell.outbox import JobInTransaction, Outbox


class Submitter[**P]:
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
        if self._options.get("key") is not None:
            self._job.refuse_around_outbox("using(key=...).submit(...)")
        return self._job.named_arguments(args, kwargs)


class Job[**P, R](Submitter[P]):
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
        outbox: Outbox | None = None,
    ) -> None:
        super().__init__(self, {})
        functools.update_wrapper(self, handler.function, updated=())
        self.app = app
        self.name = name
        self.handler = handler
        self.definition = definition
        self.isolate = isolate
        self.was = was
        self.outbox = outbox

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
            trace: Headers such as `traceparent`, in place of OpenTelemetry's current context.
        """
        refuse_unknown(options, SubmitOptions.__annotations__, of="a submission")
        return Submitter(self, options)

    def in_transaction(self, transaction: object = None) -> JobInTransaction[P]:
        """The same calls, written to the job's outbox, so that they commit or roll back with it.

        Args:
            transaction: SQLAlchemy's session or connection. With Django, leave it out.
        """
        if self.outbox is None:
            raise WrongState(
                f"Job {quoted(self.name)} has no outbox. Declare it with @app.job(outbox=outbox).",
                field="outbox",
            )
        return JobInTransaction(self, self.outbox, transaction, {})

    def cancel(self, *, key: str, kill: bool = False) -> CancelEffect:
        """Makes sure that no further attempt of the run starts, and says how it found the run.

        A running attempt finishes, unless `kill`.
        """
        self.refuse_around_outbox("cancel(key=...)")
        return self.app.client.cancel(self.name, key=key, kill=kill, accept_undeclared=True)

    async def acancel(self, *, key: str, kill: bool = False) -> CancelEffect:
        self.refuse_around_outbox("acancel(key=...)")
        client = self.app.async_client
        return await client.cancel(self.name, key=key, kill=kill, accept_undeclared=True)

    def reschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> RescheduleEffect:
        """Moves a waiting run to `delay` from now, or to `at`."""
        self.refuse_around_outbox("reschedule(key=...)")
        client = self.app.client
        return client.reschedule(self.name, key=key, delay=delay, at=at, accept_undeclared=True)

    async def areschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> RescheduleEffect:
        self.refuse_around_outbox("areschedule(key=...)")
        return await self.app.async_client.reschedule(
            self.name, key=key, delay=delay, at=at, accept_undeclared=True
        )

    def named_arguments(self, args: tuple[object, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.handler.bind(args, kwargs)
        except InvalidInput as error:
            raise about_job(self.name, error) from None

    def refuse_around_outbox(self, call: str) -> None:
        if self.outbox is not None:
            raise WrongState(
                f"Job {quoted(self.name)} has an outbox, and a direct call could overtake an entry "
                f"with the same key. Write {self.name}.in_transaction(...).{call} instead.",
                field="key",
            )

    def __repr__(self) -> str:
        return f"<Job {self.name} of {self.app.name}>"


def about_job(name: str, refusal: InvalidInput) -> InvalidInput:
    return InvalidInput(f"Job {quoted(name)}: {refusal}", field=refusal.field)
