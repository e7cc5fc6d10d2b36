"""What `job.in_transaction(...)` gives: calls that are checked now, and sent after the commit."""

from datetime import datetime, timedelta
from typing import Any, Unpack

from msgspec.structs import replace

from tickwell.checks import (
    checked_duration,
    checked_instant,
    checked_key,
    refuse_unknown,
    require_one_time,
)
from tickwell.client import Submission, SubmitOptions
from tickwell.client.submission import IF_EXISTS, fill
from tickwell.context import running
from tickwell.outbox.base import Outbox
from tickwell.outbox.entry import Action, Call
from tickwell.outbox.store import new_row
from tickwell.tracing import current_trace
from tickwell.unique_names import new_request_id
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.durations import Duration
from tickwell.values.instants import from_us
lazy from tickwell.job import Job

_IF_EXISTS_WORDS = {number: word for word, number in IF_EXISTS.items()}


class SubmitterInTransaction[**P]:
    """A job with a transaction and a set of submission options."""

    def __init__(
        self, job: Job[P, Any], outbox: Outbox, transaction: object, options: SubmitOptions
    ) -> None:
        self._job = job
        self._outbox = outbox
        self._transaction = transaction
        self._options = options
        if job.app.stand_in:
            job.app.stand_in.watch(outbox)

    def submit(self, /, *args: P.args, **kwargs: P.kwargs) -> None:
        """The run is stored if the transaction commits. Its delay counts from now."""
        self._write(self._submission(self._job.named_arguments(args, kwargs)))

    async def asubmit(self, /, *args: P.args, **kwargs: P.kwargs) -> None:
        await self._awrite(self._submission(self._job.named_arguments(args, kwargs)))

    def _submission(self, arguments: dict[str, Any]) -> Call:
        asked = Submission(self._job.name, arguments, **self._options)
        if asked.at is None:
            asked = replace(
                asked, at=self._due(0 if asked.delay is None else asked.delay, None), delay=None
            )
        fill(checked := api.Submission(), asked, current_trace())
        run = running.get(None)
        continues_run = run and asked.key and (run.job, run.key) == (asked.job, asked.key)
        return replace(
            self._call("submit", asked.key, asked.request_id),
            at=from_us(checked.at_us),
            arguments_json=checked.arguments_json,
            if_exists=_IF_EXISTS_WORDS.get(checked.if_exists, "keep"),
            priority=checked.priority,
            unique_for=timedelta(microseconds=checked.unique_for_us) or None,
            expires_after=timedelta(microseconds=checked.expires_after_us) or None,
            expires_at=from_us(checked.expires_at_us) if checked.expires_at_us else None,
            trace=dict(checked.trace) or None,
            from_run_id=run.id if run and continues_run else 0,
        )

    def _call(self, action: Action, key: str | None, request_id: str | None = None) -> Call:
        return Call(
            action=action,
            job=self._job.name,
            key=key,
            request_id=request_id or new_request_id(),
            written_at=from_us(self._job.app.now_us()),
        )

    def _due(self, delay: Duration | None, at: datetime | None) -> datetime:
        require_one_time(delay, at)
        if delay is not None:
            at = from_us(self._job.app.now_us() + checked_duration("delay", delay))
        return from_us(checked_instant("at", at))

    def _write(self, call: Call) -> None:
        self._outbox.insert(self._transaction, new_row(self._job.app.name, call))

    async def _awrite(self, call: Call) -> None:
        await self._outbox.ainsert(self._transaction, new_row(self._job.app.name, call))


class JobInTransaction[**P](SubmitterInTransaction[P]):
    """A job's own calls, which here take effect if and when the transaction commits."""

    def using(self, **options: Unpack[SubmitOptions]) -> SubmitterInTransaction[P]:
        """As `Job.using`."""
        refuse_unknown(options, SubmitOptions.__annotations__, of="a submission")
        return SubmitterInTransaction(self._job, self._outbox, self._transaction, options)

    def cancel(self, *, key: str, kill: bool = False) -> None:
        """Cancels the run that has the key, and voids the key's entries that are stuck."""
        for call in self._cancellations(key, kill):
            self._write(call)

    async def acancel(self, *, key: str, kill: bool = False) -> None:
        for call in self._cancellations(key, kill):
            await self._awrite(call)

    def reschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> None:
        """Moves the run, if it is still waiting, to `delay` from now or to `at`."""
        self._write(self._move(key, delay, at))

    async def areschedule(
        self, *, key: str, delay: Duration | None = None, at: datetime | None = None
    ) -> None:
        await self._awrite(self._move(key, delay, at))

    def _cancellations(self, key: str, kill: bool) -> list[Call]:
        """One for each name of the job, since a stuck entry may be from before a rename."""
        return [
            replace(self._call("cancel", checked_key(key)), job=name, kill=bool(kill))
            for name in (*self._job.was, self._job.name)
        ]

    def _move(self, key: str, delay: Duration | None, at: datetime | None) -> Call:
        return replace(self._call("reschedule", checked_key(key)), at=self._due(delay, at))
