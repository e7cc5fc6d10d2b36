"""What a client says about runs. Times are aware, in UTC."""

import json
from datetime import datetime
from typing import Any, Literal

import msgspec

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.enums import OUTCOMES, STATES, EnumWords
from tickwell.values.instants import from_us

type RunState = Literal[
    "waiting", "running", "succeeded", "failed", "cancelled", "expired", "skipped"
]
type CancelEffect = Literal["cancelled", "already_started", "already_ended", "not_found"]
type RescheduleEffect = Literal["rescheduled", "already_started", "already_ended", "not_found"]
type Effect = CancelEffect | RescheduleEffect
type Origin = Literal["submission", "tick", "trigger", "retry", "backfill", "parent", "shard"]
type Outcome = Literal[
    "succeeded", "failed", "gave_up", "snoozed", "timed_out", "interrupted", "lost", "killed"
]


EFFECTS = EnumWords(api.Effect)
_ORIGINS = EnumWords(pb.Origin)
_WAIT_REASONS = EnumWords(pb.WaitReason)
_SKIP_REASONS = EnumWords(pb.SkipReason)


class SubmittedRun(msgspec.Struct, frozen=True, gc=False):
    """The run that a submission led to. `created` is False if an existing run was kept."""

    id: int
    job: str
    key: str | None
    state: RunState
    created: bool
    due_at_us: int  # Not a datetime, which would cost more than all the rest of a bulk answer.

    @property
    def due_at(self) -> datetime:
        return from_us(self.due_at_us)

    def __repr__(self) -> str:
        return (
            f"SubmittedRun(id={self.id}, job={self.job!r}, key={self.key!r}, state={self.state!r}, "
            f"created={self.created}, due_at={self.due_at.isoformat()})"
        )


class Attempt(msgspec.Struct, frozen=True, kw_only=True):
    """One try of a run on one executor. It has no `outcome` until it has ended."""

    id: int
    number: int
    executor: str
    started_at: datetime | None
    ended_at: datetime | None
    outcome: Outcome | None
    error: str | None
    traceback: str | None


class Progress(msgspec.Struct, frozen=True):
    """What a running attempt last said. If `stopping`, it has timed out or been killed."""

    fraction: float | None
    message: str | None
    stopping: bool


class Wait(msgspec.Struct, frozen=True):
    """Why a run has not started: a `reason` such as "no_executor", and the same in English."""

    reason: str
    words: str


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """One job due at one time. Lists leave out `arguments`, `result`, `attempts` and `wait`.

    A run that was split has `shards`, their number. Each of them also has its index, `shard`, and
    the id of the `whole`.
    """

    id: int
    app: str
    job: str
    key: str | None
    state: RunState
    origin: Origin
    arguments: dict[str, Any] | None
    priority: int
    created_at: datetime
    due_at: datetime
    next_attempt_at: datetime | None
    expires_at: datetime | None
    started_at: datetime | None
    ended_at: datetime | None
    skipped_through: datetime | None
    tries: int
    snoozes: int
    result: Any
    error: str | None
    retry_of: int | None
    retried_as: int | None
    cancel_requested: bool
    whole: int | None
    shard: int | None
    shards: int | None
    progress: Progress | None
    attempts: tuple[Attempt, ...]
    wait: Wait | None = None
    skip_reason: str | None = None

    @property
    def ended(self) -> bool:
        return self.state not in ("waiting", "running")


class RunPage(msgspec.Struct, frozen=True):
    """Some runs, and the cursor for the ones after them. That is None on the last page.

    A call searches only so far, so an earlier page may be short or empty.
    """

    runs: tuple[Run, ...]
    next_cursor: str | None


class LogChunk(msgspec.Struct, frozen=True):
    """A piece of what one attempt wrote. It may end in the middle of a line."""

    attempt_id: int
    text: str


def read_submitted(message: api.Submitted, job: str, key: str | None) -> SubmittedRun:
    return SubmittedRun(
        message.run_id, job, key, STATES[message.state], message.created, message.due_at_us
    )


def read_run(message: pb.Run) -> Run:
    wait = message.wait
    return Run(
        id=message.id,
        app=message.app,
        job=message.job,
        key=message.key or None,
        state=STATES[message.state],
        origin=_ORIGINS[message.origin],
        arguments=_json_or_none(message.arguments_json),
        priority=message.priority,
        created_at=from_us(message.created_at_us),
        due_at=from_us(message.due_at_us),
        next_attempt_at=time_or_none(message.next_attempt_at_us),
        expires_at=time_or_none(message.expires_at_us),
        started_at=time_or_none(message.started_at_us),
        ended_at=time_or_none(message.ended_at_us),
        skipped_through=time_or_none(message.skipped_through_at_us),
        tries=message.tries,
        snoozes=message.snoozes,
        result=_json_or_none(message.result_json),
        error=message.error or None,
        retry_of=message.retry_of or None,
        retried_as=message.retried_as or None,
        cancel_requested=message.cancel_requested,
        whole=message.whole_id or None,
        shard=message.shard if message.whole_id else None,
        shards=message.shards or None,
        progress=_read_progress(message.progress) if message.HasField("progress") else None,
        attempts=tuple(map(_read_attempt, message.attempts)),
        wait=Wait(_WAIT_REASONS[wait.reason], wait.words) if wait.reason else None,
        skip_reason=_SKIP_REASONS[message.skip_reason] if message.skip_reason else None,
    )


def time_or_none(moment_us: int) -> datetime | None:
    return from_us(moment_us) if moment_us else None


def _read_progress(message: pb.Progress) -> Progress:
    fraction = message.fraction if message.HasField("fraction") else None
    return Progress(fraction, message.message or None, message.stopping)


def _read_attempt(message: pb.Attempt) -> Attempt:
    return Attempt(
        id=message.id,
        number=message.number,
        executor=message.executor,
        started_at=time_or_none(message.started_at_us),
        ended_at=time_or_none(message.ended_at_us),
        outcome=OUTCOMES.get(message.outcome),
        error=message.error or None,
        traceback=message.traceback or None,
    )


def _json_or_none(text: str) -> Any:
    # Another language's SDK may have written it, and msgspec refuses some valid JSON (1e999).
    return json.loads(text) if text else None
