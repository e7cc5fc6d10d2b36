"""What a client says about jobs, their versions, and apps."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Literal

import msgspec

from tickwell.client.results import SubmittedRun, time_or_none
from tickwell.options.definitions import plain_options, plain_overrides, read_options
from tickwell.options.forms import Plain
from tickwell.options.parts import AnyOf, Calendar, Http, Misfire, Overlap, Script
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.back_off import DEFAULT_MAX_DELAY
from tickwell.values.instants import from_us


class RetryInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A retry policy as stored. Past the listed `delays`, each is `factor` times the last."""

    attempts: int
    delays: tuple[timedelta, ...]
    factor: float
    max_delay: timedelta
    jitter: float


class JobInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A job as the cluster has it. Each option in force is an attribute, None if it is not set.

    Attributes:
        paused: Itself, or because its app is (`app_paused`).
        offered: A live executor can run it.
        problem: Why its schedule cannot be evaluated, if it cannot.
        program_hidden: It has a script, a command or a request that only an administrator sees.
        options: The options in force, as plain values that can be given again.
        declared: Those that its code declares. None if no code does.
        overrides: Those that were set through the API. A None takes a declared option away.
    """

    app: str
    name: str
    former_names: tuple[str, ...]
    schedule_words: str | None
    next_tick_at: datetime | None
    paused: bool
    app_paused: bool
    offered: bool
    problem: str | None
    program_hidden: bool
    created_at: datetime
    options: dict[str, Plain]
    declared: dict[str, Plain] | None
    overrides: dict[str, Plain]

    description: str = ""
    handler: str | None = None
    script: Script | None = None
    command: str | None = None
    http: Http | None = None
    cron: str | None = None
    every: timedelta | None = None
    fixed_delay: timedelta | None = None
    zone: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    jitter: timedelta | None = None
    misfire: Misfire | None = None
    calendar: Calendar | None = None
    after: tuple[str, ...] | AnyOf | None = None
    arguments: dict[str, Any] | None = None
    retry: RetryInfo | None = None
    timeout: timedelta | None = None
    overlap: Overlap | None = None
    limit: int | None = None
    rate: str | None = None
    route: str | None = None
    labels: dict[str, str] | None = None
    shards: int | Literal["broadcast"] | None = None


class JobChange(msgspec.Struct, frozen=True):
    """A new job has no `before`."""

    before: JobInfo | None
    after: JobInfo


class CalendarChange(msgspec.Struct, frozen=True):
    name: str
    before: Calendar | None
    after: Calendar


class Changes(msgspec.Struct, frozen=True):
    """What `apply_jobs` changed, or would. It is false if that is nothing."""

    jobs: tuple[JobChange, ...]
    calendars: tuple[CalendarChange, ...]

    def __bool__(self) -> bool:
        return bool(self.jobs or self.calendars)


class JobVersion(msgspec.Struct, frozen=True, kw_only=True):
    """A job's overrides, as one change left them. `author` is the name of a user or a token."""

    number: int
    created_at: datetime
    author: str
    note: str | None
    overrides: dict[str, Plain]


class Backfill(msgspec.Struct, frozen=True):
    """The ticks of a range, in the job's zone, and unless it was a dry run, a run for each."""

    ticks: tuple[datetime, ...]
    runs: tuple[SubmittedRun, ...]


class Preview(list[datetime]):
    """A schedule's next ticks, in its own zone, and the schedule in English `words`."""

    def __init__(self, ticks: Iterable[datetime], words: str, zone: str | None) -> None:
        super().__init__(ticks)
        self.words = words
        self.zone = zone


class AppInfo(msgspec.Struct, frozen=True):
    name: str
    paused: bool
    pause_new_schedules: bool


def read_job(message: pb.Job) -> JobInfo:
    definition, program = message.definition, message.definition.program
    options = read_options(definition)
    if "retry" in options:
        options["retry"] = _read_retry(definition.retry)
    return JobInfo(
        app=message.app,
        name=message.name,
        former_names=tuple(message.former_names),
        schedule_words=message.schedule_words or None,
        next_tick_at=time_or_none(message.next_tick_at_us),
        paused=message.paused,
        app_paused=message.app_paused,
        offered=message.offered,
        problem=message.problem or None,
        program_hidden=definition.HasField("program")
        and not (program.script.source or program.command or program.http.url),
        created_at=from_us(message.created_at_us),
        options=plain_options(definition),
        declared=plain_options(message.declared) if message.HasField("declared") else None,
        overrides=plain_overrides(definition, message.overridden, read_options(message.declared)),
        **options,
    )


def read_version(message: api.JobVersion) -> JobVersion:
    return JobVersion(
        number=message.number,
        created_at=from_us(message.created_at_us),
        author=message.author,
        note=message.note or None,
        overrides=plain_overrides(message.values, message.set_fields),
    )


def _read_retry(message: pb.RetryPolicy) -> RetryInfo:
    return RetryInfo(
        attempts=message.attempts,
        delays=tuple(timedelta(microseconds=us) for us in message.delays_us),
        factor=message.factor or 1,
        max_delay=timedelta(microseconds=message.max_delay_us or DEFAULT_MAX_DELAY),
        jitter=message.jitter,
    )
