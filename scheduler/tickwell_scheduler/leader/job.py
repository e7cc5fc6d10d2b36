"""What the leader knows of one job: its rules, the head of each lane, and what is running."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tickwell_scheduler.leader.rules import Rules, rules_of
from tickwell_scheduler.schedule import stable_offset
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import SHARD_PRIORITY, lane_of
from tickwell_scheduler.store.ticks import Standing
from tickwell_scheduler.store.tx import Arrival

if TYPE_CHECKING:  # A dataclass would force a lazy import, and this one is a cycle.
    from tickwell_scheduler.leader.pool import Pool

UNLIMITED = 2**31
_NO_STANDING = Standing(0)


class Running(NamedTuple):
    run_id: int
    lane: int


@dataclass(slots=True, eq=False)
class Job:
    id: int
    app: str = ""  # Empty while only its runs have been heard of.
    name: str = ""
    former_names: tuple[str, ...] = ()
    rules: Rules = field(default_factory=lambda: rules_of(""))
    paused: bool = False
    heir_id: int | None = None

    heads: dict[int, Arrival] = field(default_factory=dict)
    # Kept only if its rules need them: by attempt id, and the ids of runs that have been split.
    running: dict[int, Running] = field(default_factory=dict)
    wholes: tuple[int, ...] = ()
    served_at: int = 0
    rate_at: int = 0
    # So many runs were due at the last count, which holds until so many more have been claimed.
    backlog: int = 0
    backlog_left: int = 0
    # By the lane of each executor: how often it was chosen, and for which attempt last.
    routed: dict[int, tuple[int, int]] | None = None
    pool: Pool | None = None
    standing: Standing = _NO_STANDING
    look_at: int | None = None  # Its place in the `TickBook`.

    @classmethod
    def of(cls, row: JobRow) -> Job:
        """Enough of a job to ask who offers it."""
        return cls(row.id, row.app, row.name, tuple(row.aliases), rules_of(row.definition))

    @property
    def shard_lane(self) -> int:
        return lane_of(self.id, SHARD_PRIORITY)

    def jitter_offset(self) -> int:
        return stable_offset(self.app, self.name, self.rules.jitter) if self.rules.jitter else 0

    def allowance(self) -> int:
        """How many more attempts may run."""
        return self.rules.limit - len(self.running) if self.rules.limit else UNLIMITED

    def open_heads(self) -> list[Arrival]:
        """The heads of the lanes from which its rules let a run start."""
        if self.allowance() <= 0:
            return []
        if self.rules.exclusive and (self.wholes or (self.rules.sharded and self.running)):
            return [head for head in self.heads.values() if head.lane == self.shard_lane]
        return list(self.heads.values())

    def due_heads(self, until: int) -> list[Arrival]:
        """Shards that are due are started before another run is split."""
        due = [head for head in self.open_heads() if head.ready_at <= until]
        if len(due) > 1 and (shards := self.heads.get(self.shard_lane)) in due:
            return [shards] if shards else due
        return due

    def is_behind(self) -> bool:
        """Whether its last turn left runs that were due."""
        return any(head.ready_at < self.served_at for head in self.heads.values())

    def turn(self) -> int | None:
        """Jobs go in order of due time, but one with a backlog rejoins the end of the queue."""
        if not (self.heads and (heads := self.open_heads())):
            return None
        return max(self.served_at, self.rate_at, min(head.ready_at for head in heads))
