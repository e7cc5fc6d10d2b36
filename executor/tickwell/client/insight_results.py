"""What a client says about how jobs and runs are doing."""

from datetime import datetime
from typing import Literal

import msgspec

from tickwell.client.results import Run, RunState, read_run, time_or_none
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.enums import STATES, EnumWords
from tickwell.values.instants import from_us

type JobCondition = Literal[
    "paused",
    "not_paused",
    "scheduled",
    "not_scheduled",
    "no_executor",
    "failing",
    "overdue",
    "broken",
    "program",
]
CONDITIONS = EnumWords(insight.JobCondition)


class Count(msgspec.Struct, frozen=True):
    """If `more`, counting stopped early and there are at least `value`."""

    value: int
    more: bool

    def __str__(self) -> str:
        return f"{self.value:,}{'+' * self.more}"


class JobSummary(msgspec.Struct, frozen=True, kw_only=True):
    """How a job is doing. `recent` has the states of its latest ended runs, the newest first."""

    app: str
    name: str
    conditions: tuple[JobCondition, ...]
    recent: tuple[RunState, ...]
    last_ended_at: datetime | None
    next_tick_at: datetime | None
    waiting: Count
    due: Count
    running: int


class ErrorGroup(msgspec.Struct, frozen=True, kw_only=True):
    """Failed runs whose errors differ only in ids and numbers. `id` is for `error_group=`."""

    id: int
    pattern: str
    runs: int
    jobs: int
    first_ended_at: datetime
    last_ended_at: datetime
    example: Run


class ErrorGroups(msgspec.Struct, frozen=True):
    """The largest first. With a `next_cursor`, there are earlier failures to look at."""

    groups: tuple[ErrorGroup, ...]
    next_cursor: str | None


def read_summary(message: insight.JobSummary) -> JobSummary:
    job, backlog = message.job, message.backlog
    return JobSummary(
        app=job.app,
        name=job.name,
        conditions=tuple(CONDITIONS[each] for each in message.conditions),
        recent=tuple(STATES[run.state] for run in message.recent),
        last_ended_at=time_or_none(max((run.ended_at_us for run in message.recent), default=0)),
        next_tick_at=time_or_none(job.next_tick_at_us),
        waiting=Count(backlog.waiting.value, backlog.waiting.more),
        due=Count(backlog.due.value, backlog.due.more),
        running=backlog.running,
    )


def read_group(message: api.ErrorGroup) -> ErrorGroup:
    return ErrorGroup(
        id=message.id,
        pattern=message.pattern,
        runs=message.runs,
        jobs=message.jobs,
        first_ended_at=from_us(message.first_ended_at_us),
        last_ended_at=from_us(message.last_ended_at_us),
        example=read_run(message.example),
    )
