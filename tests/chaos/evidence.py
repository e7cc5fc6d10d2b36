"""All that the checker knows. Times are microseconds since 1970, by the machine's true clock.

An executor is named by its process id. States and outcomes are the proto's names, in lower case.
"""

from collections import defaultdict
from dataclasses import dataclass, field

FOR_EVER = 2**63


@dataclass
class Policy:
    """What a job declares."""

    attempts: int = 3
    period: int = 0
    fixed_delay: int = 0
    overlap: str = "allow"
    queue_cap: int = 0
    limit: int = 0
    spacing: int = 0  # The least time between two starts that its rate allows.
    shards: int | str = 0  # Or "broadcast".
    parents: tuple[str, ...] = ()
    any_parent: bool = False
    through_outbox: bool = False


@dataclass
class Answer:
    run_id: int
    created: bool
    due_at: int


@dataclass
class Submit:
    """What a client asked for and was told. Its tag is its request id, and in its arguments."""

    tag: str
    job: str
    not_before: int
    called_at: int
    key: str | None = None
    replaces: bool = False
    answers: list[Answer] = field(default_factory=list)  # One more for each resend.
    refused: bool = False  # It was told that nothing was stored.


@dataclass
class Cancel:
    run_id: int
    answered_at: int
    effect: str | None  # None if the outcome is unknown.
    kills: bool = False


@dataclass
class Entry:
    """What the shop wrote to its outbox. Its tag is in the arguments of any run that it makes."""

    tag: str
    key: str
    action: str  # A submission's "keep" or "replace"; "cancel"; or "hurry", a reschedule to now.
    due_at: int
    committed: bool = False


@dataclass
class Start:
    """What a handler wrote in its journal."""

    run_id: int
    attempt_id: int
    executor: int
    due_at: int
    started_at: int
    ended_at: int = FOR_EVER
    outcome: str | None = None
    shard: int = 0
    shards: int = 1
    parents: dict = field(default_factory=dict)


@dataclass
class Run:
    """A row of SQL's live table, or of its history."""

    id: int
    job: str
    state: str
    due_at: int
    tag: str | None = None  # None for a tick, a child or a shard.
    key: str | None = None
    attempt_id: int | None = None
    skipped_through: int | None = None
    ended_at: int | None = None
    whole_id: int | None = None
    shard: int = 0
    shards: int = 0
    result: object = None


@dataclass
class Attempt:
    """SQL's record of an attempt that did not settle its run as succeeded."""

    run_id: int
    id: int
    executor: int
    outcome: str
    started_at: int
    ended_at: int


@dataclass
class Absence:
    """A fault kept an executor from every leader. One that was killed is away for ever."""

    executor: int
    since: int
    until: int = FOR_EVER


@dataclass
class ClockStep:
    offset: int
    since: int
    until: int = FOR_EVER


@dataclass
class Evidence:
    policies: dict[str, Policy]
    ticks: dict[str, range]  # Of each job that has a period, up to `until`.
    until: int  # Every submission, and every tick up to this, has had time to end.
    submits: list[Submit] = field(default_factory=list)
    cancels: list[Cancel] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    # Every attempt that was ever recorded as lost. It ends at the true time of that.
    losses: list[Attempt] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)  # Each key's are in the order written.
    outbox_backlog: int = 0
    absences: list[Absence] = field(default_factory=list)
    drains: dict[int, int] = field(default_factory=dict)  # When each executor got SIGTERM.
    clock_steps: list[ClockStep] = field(default_factory=list)


def grouped(items, attribute):
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, attribute)].append(item)
    return groups
