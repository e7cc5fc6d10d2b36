"""Whose turn is next. It holds the head of each lane, never the runs behind it.

Jobs that the same executors could run share a pool. A pool whose executors are full is not looked
into, and a job that is paused, at its limit or offered by nobody is in no pool's queue. So none of
those costs the others anything.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tickwell.values.names import app_and_job, as_parent
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.job import Job, Running
from tickwell_scheduler.leader.pool import Pool, Pools
from tickwell_scheduler.leader.rules import rules_of
from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import WHOLES, job_of
from tickwell_scheduler.store.tx import Arrival

_running = maker(Running)


class Agenda:
    def __init__(self) -> None:
        # Apps with an executor that is away, and may be back in a moment.
        self.incomplete: set[str] = set()
        # Retired jobs that have waiting runs.
        self.to_sweep: set[Job] = set()
        self._jobs: dict[int, Job] = {}
        self._by_app: dict[str, set[Job]] = defaultdict(set)
        self._children: dict[tuple[str, str], set[Job]] = {}  # By a parent's app and name.
        self._pools_by_app: dict[str, Pools] = {}
        self._by_attempt: dict[tuple[int, int], Job] = {}
        self._parked: set[Job] = set()

    def job(self, job_id: int) -> Job:
        if job_id not in self._jobs:
            self._jobs[job_id] = Job(job_id)
        return self._jobs[job_id]

    def jobs(self) -> list[Job]:
        return list(self._jobs.values())

    def children(self, job: Job) -> list[tuple[str, Job]]:
        """The jobs that come after this one, each with the name that it knows it by."""
        if not self._children:
            return []
        names = (job.name, *job.former_names)
        found = ((name, each) for name in names for each in self._children.get((job.app, name), ()))
        return [(as_parent(job.app, name, c.app), c) for name, c in found if c is not job]

    def update(self, rows: Iterable[JobRow], now: int) -> None:
        for row in rows:
            job = self.job(row.id)
            for parent in job.rules.parents:
                self._children[app_and_job(parent, job.app)].discard(job)
            job.app, job.name, job.former_names = row.app, row.name, tuple(row.aliases)
            job.paused, job.heir_id = bool(row.paused), row.heir_id
            job.rules = rules_of(row.definition if row.heir_id is None else "")
            job.rate_at = min(row.rate_at, now + 2 * job.rules.spacing)  # It may have been eased.
            for parent in job.rules.parents:
                self._children.setdefault(app_and_job(parent, job.app), set()).add(job)
            self._by_app[job.app].add(job)
            self._assign(job)

    def set_crews(self, app: str, crews: list[Crew]) -> None:
        self._pools_by_app[app] = Pools(crews)
        for job in self._by_app[app]:
            self._assign(job)

    def add(self, arrivals: Iterable[Arrival]) -> None:
        """An arrival that is out of date does no harm: the next claim corrects its lane's head."""
        for arrival in arrivals:
            job = self.job(job_of(arrival.lane))
            head = job.heads.get(arrival.lane)
            if head is None or arrival < head:
                job.heads[arrival.lane] = arrival
                self.put_back(job)

    def move_heads(self, old: list[Arrival], new: list[Arrival]) -> None:
        """Takes heads, and what `lanes.heads` found from them on. Their jobs must be put back."""
        for head in old:
            del self._jobs[job_of(head.lane)].heads[head.lane]
        for head in new:
            self._jobs[job_of(head.lane)].heads[head.lane] = head

    def started(self, job: Job, run_id: int, attempt_id: int, lane: int) -> None:
        """Telling it twice is harmless. The job must be put back afterwards."""
        if not job.rules.counted:
            return
        if lane == WHOLES:
            job.wholes = tuple({*job.wholes, run_id})
        else:
            job.running[attempt_id] = _running((run_id, lane))
            self._by_attempt[run_id, attempt_id] = job

    def stopped(self, attempts: list[tuple[int, int]]) -> None:
        """Takes the ids of each run and its attempt."""
        for ids in attempts if self._by_attempt else ():
            if job := self._by_attempt.pop(ids, None):
                job.running.pop(ids[1], None)
                if job.heads:
                    self.put_back(job)
        if attempts:
            self.unpark()

    def next_due(self) -> int | None:
        """The first turn among the jobs that have somewhere to run."""
        first = None
        for pool in self._pools():
            turn = pool.first_turn()
            if turn is not None and (first is None or turn < first) and pool.has_room():
                first = turn
        return first

    def take_due(self, until: int, limit: int) -> list[Job]:
        """Jobs in turn, no more than there is room for. Each must be put back or parked."""
        taken = []
        for pool in self._pools():
            if (turn := pool.first_turn()) is not None and turn <= until:
                taken += pool.take(until, min(limit, pool.room()))
        taken.sort()
        for _, _, job in taken[limit:]:
            self.put_back(job)
        return [job for _, _, job in taken[:limit]]

    def put_back(self, job: Job) -> None:
        if job.pool is not None:
            job.pool.put(job)
        elif job.heir_id is not None and job.heads:
            self.to_sweep.add(job)

    def park(self, job: Job) -> None:
        """Sets aside a job that has room in its pool, but not where its route leads."""
        self._parked.add(job)

    def unpark(self) -> None:
        while self._parked:
            self.put_back(self._parked.pop())

    def _assign(self, job: Job) -> None:
        if job.pool is not None:
            job.pool.discard(job)
        pools = None if job.paused or job.heir_id is not None else self._pools_by_app.get(job.app)
        job.pool = pools.pool_for(job) if pools else None
        self.put_back(job)

    def _pools(self) -> Iterator[Pool]:
        return (pool for app in self._pools_by_app.values() for pool in app.by_offers.values())
