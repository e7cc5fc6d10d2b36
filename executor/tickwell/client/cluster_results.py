"""What a client says about jobs, schedules, the cluster and tokens."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import msgspec

from tickwell.client.results import time_or_none
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import from_us


class RetryInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A retry policy as stored. Past the listed `delays`, each is `factor` times the last."""

    attempts: int
    delays: tuple[timedelta, ...]
    factor: float
    max_delay: timedelta
    jitter: float


class JobInfo(msgspec.Struct, frozen=True, kw_only=True):
    """A job as the cluster has it. `offered` says whether a live executor has its handler."""

    app: str
    name: str
    description: str
    cron: str | None
    every: timedelta | None
    zone: str | None
    schedule_words: str | None
    next_tick_at: datetime | None
    retry: RetryInfo | None
    timeout: timedelta | None
    paused: bool
    offered: bool
    problem: str | None
    created_at: datetime


class Preview(list[datetime]):
    """A schedule's next ticks, in its own zone, and the schedule in English `words`."""

    def __init__(self, ticks: Iterable[datetime], words: str, zone: str | None) -> None:
        super().__init__(ticks)
        self.words = words
        self.zone = zone


class NodeInfo(msgspec.Struct, frozen=True, kw_only=True):
    address: str
    leader: bool
    version: str
    started_at: datetime
    seen_at: datetime
    clock_offset: timedelta
    problems: tuple[str, ...]


class ExecutorInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    app: str
    version: str
    slots: int
    threads: int
    running: int
    connected: bool
    draining: bool
    joined_at: datetime


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """The cluster. `leader` is the leading node's `host:port`, or None if no node leads."""

    cluster: str
    leader: str | None
    epoch: int
    nodes: tuple[NodeInfo, ...]
    executors: tuple[ExecutorInfo, ...]


class TokenInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    grants: tuple[str, ...]
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenInfo, frozen=True, kw_only=True):
    """A token just made. Its `secret` is never shown again."""

    secret: str

    def __repr__(self) -> str:
        return f"NewToken(name={self.name!r}, grants={self.grants!r}, secret=...)"


def read_job(message: pb.Job) -> JobInfo:
    definition, schedule = message.definition, message.definition.schedule
    return JobInfo(
        app=message.app,
        name=message.name,
        description=definition.description,
        cron=schedule.cron or None,
        every=_length(schedule.every_us) or None,
        zone=schedule.zone or None,
        schedule_words=message.schedule_words or None,
        next_tick_at=time_or_none(message.next_tick_at_us),
        retry=_read_retry(definition.retry) if definition.HasField("retry") else None,
        timeout=_length(definition.timeout_us) or None,
        paused=message.paused,
        offered=message.offered,
        problem=message.problem or None,
        created_at=from_us(message.created_at_us),
    )


def read_status(message: api.GetStatusResponse) -> Status:
    return Status(
        cluster=message.cluster,
        leader=message.leader or None,
        epoch=message.epoch,
        nodes=tuple(map(_read_node, message.nodes)),
        executors=tuple(map(_read_executor, message.executors)),
    )


def read_token(message: api.Token) -> TokenInfo:
    return TokenInfo(
        name=message.name,
        grants=tuple(message.grants),
        created_at=from_us(message.created_at_us),
        revoked_at=time_or_none(message.revoked_at_us),
    )


def _read_retry(message: pb.RetryPolicy) -> RetryInfo:
    return RetryInfo(
        attempts=message.attempts,
        delays=tuple(map(_length, message.delays_us)),
        factor=message.factor or 1,
        max_delay=_length(message.max_delay_us) or timedelta(hours=1),
        jitter=message.jitter,
    )


def _read_node(message: api.NodeStatus) -> NodeInfo:
    return NodeInfo(
        address=message.address,
        leader=message.leader,
        version=message.version,
        started_at=from_us(message.started_at_us),
        seen_at=from_us(message.seen_at_us),
        clock_offset=_length(message.clock_offset_us),
        problems=tuple(message.problems),
    )


def _read_executor(message: api.ExecutorStatus) -> ExecutorInfo:
    return ExecutorInfo(
        name=message.name,
        app=message.app,
        version=message.version,
        slots=message.slots,
        threads=message.threads,
        running=message.running,
        connected=message.connected,
        draining=message.draining,
        joined_at=from_us(message.joined_at_us),
    )


def _length(us: int) -> timedelta:
    return timedelta(microseconds=us)
