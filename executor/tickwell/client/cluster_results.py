"""What a client says about the cluster, its tokens and its retention."""

from datetime import datetime, timedelta

import msgspec

from tickwell.client.results import time_or_none
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.instants import from_us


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
    drained: bool
    joined_at: datetime
    labels: dict[str, str]


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """The cluster. `leader` is the leading node's `host:port`, or None if no node leads."""

    cluster: str
    leader: str | None
    epoch: int
    nodes: tuple[NodeInfo, ...]
    executors: tuple[ExecutorInfo, ...]
    lost_nodes: tuple[NodeInfo, ...]  # Fell silent in the last hour, without a clean stop.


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


class Retention(msgspec.Struct, frozen=True):
    """How long runs are kept. `stored` names the parts that do not follow the leader's flags."""

    ended: timedelta
    failed: timedelta
    stored: tuple[str, ...]


def read_status(message: api.GetStatusResponse) -> Status:
    return Status(
        cluster=message.cluster,
        leader=message.leader or None,
        epoch=message.epoch,
        nodes=tuple(map(_read_node, message.nodes)),
        executors=tuple(map(_read_executor, message.executors)),
        lost_nodes=tuple(map(_read_node, message.lost_nodes)),
    )


def read_token(message: api.Token) -> TokenInfo:
    return TokenInfo(
        name=message.name,
        grants=tuple(message.grants),
        created_at=from_us(message.created_at_us),
        revoked_at=time_or_none(message.revoked_at_us),
    )


def read_retention(message: insight.RetentionSettings) -> Retention:
    stored = tuple(field.name.removesuffix("_us") for field, _ in message.stored.ListFields())
    ended, failed = message.in_force.ended_us, message.in_force.failed_us
    return Retention(timedelta(microseconds=ended), timedelta(microseconds=failed), stored)


def _read_node(message: api.NodeStatus) -> NodeInfo:
    return NodeInfo(
        address=message.address,
        leader=message.leader,
        version=message.version,
        started_at=from_us(message.started_at_us),
        seen_at=from_us(message.seen_at_us),
        clock_offset=timedelta(microseconds=message.clock_offset_us),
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
        drained=message.drained,
        joined_at=from_us(message.joined_at_us),
        labels=dict(sorted(message.labels.items())),
    )
