"""Whose turn is next. It holds the head of each lane, never the runs behind it.

Jobs that the same executors could run share a pool. A pool whose executors are full is not
looked into, and a job that is paused or that nobody offers is in no pool, so neither costs the
others anything.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import job_of
from tickwell_scheduler.store.tx import Arrival

# Which crews offer a job, and whether each runs it on a thread.
Offers = tuple[tuple[Crew, bool], ...]


@dataclass(slots=True, eq=False)
class Job:
    id: int
    app: str = ""  # Empty while only its runs have been heard of.
    name: str = ""
    paused: bool = False
    timeout: int = 0
    heads: dict[int, Arrival] = field(default_factory=dict)
    served_at: int = 0
    pool: "Pool | None" = None

    def turn(self) -> int:
        """Jobs go in order of due time, but one with a backlog rejoins the end of the queue."""
        return max(self.served_at, min(head.ready_at for head in self.heads.values()))


class Pool:
    def __init__(self, offers: Offers) -> None:
        self.offers = offers
        self._turns: dict[Job, int] = {}
        self._heap: list[tuple[int, int, Job]] = []  # An entry counts if `_turns` agrees.

    def room(self) -> int:
        return sum(
            session.room(threaded) for crew, threaded in self.offers for session in crew.sessions
        )

    def put(self, job: Job) -> None:
        turn = job.turn()
        if self._turns.get(job) == turn:
            return
        self._turns[job] = turn
        heapq.heappush(self._heap, (turn, job.id, job))
        if len(self._heap) > 2 * len(self._turns) + 100:
            self._heap = sorted((turn, job.id, job) for job, turn in self._turns.items())

    def discard(self, job: Job) -> None:
        self._turns.pop(job, None)

    def first_turn(self) -> int | None:
        while self._heap:
            turn, _, job = self._heap[0]
            if self._turns.get(job) == turn:
                return turn
            heapq.heappop(self._heap)
        return None

    def take(self, until: int, limit: int) -> list[tuple[int, int, Job]]:
        taken: list[tuple[int, int, Job]] = []
        while len(taken) < limit and (turn := self.first_turn()) is not None and turn <= until:
            taken.append(heapq.heappop(self._heap))
            del self._turns[taken[-1][2]]
        return taken


class Agenda:
    def __init__(self) -> None:
        self._jobs: dict[int, Job] = {}
        self._by_app: dict[str, set[Job]] = defaultdict(set)
        self._crews: dict[str, list[Crew]] = {}
        self._pools: dict[Offers, Pool] = {}

    def knows(self, job_id: int) -> bool:
        return job_id in self._jobs and bool(self._jobs[job_id].app)

    def update(self, rows: Iterable[JobRow]) -> None:
        for row in rows:
            job = self._job(row.id)
            job.app, job.name, job.paused = row.app, row.name, bool(row.paused)
            job.timeout = decode(row.definition).timeout_us
            self._by_app[job.app].add(job)
            self._assign(job)

    def set_crews(self, app: str, crews: list[Crew]) -> None:
        for offers in [each for each in self._pools if each[0][0].app == app]:
            del self._pools[offers]
        self._crews[app] = crews
        for job in self._by_app[app]:
            self._assign(job)

    def add(self, arrivals: Iterable[Arrival]) -> None:
        """An arrival that is out of date does no harm: the next claim corrects its lane's head."""
        for arrival in arrivals:
            job = self._job(job_of(arrival.lane))
            head = job.heads.get(arrival.lane)
            if head is None or arrival < head:
                job.heads[arrival.lane] = arrival
                self.put_back(job)

    def next_due(self) -> int | None:
        """The first turn among the jobs that have somewhere to run."""
        first = None
        for pool in self._pools.values():
            turn = pool.first_turn()
            if turn is not None and (first is None or turn < first) and pool.room():
                first = turn
        return first

    def take_due(self, until: int, limit: int) -> list[Job]:
        """Jobs in turn, no more than there is room for. Each must be put back."""
        taken = []
        for pool in self._pools.values():
            if (turn := pool.first_turn()) is not None and turn <= until:
                taken += pool.take(until, min(limit, pool.room()))
        taken.sort()
        for _, _, job in taken[limit:]:
            self.put_back(job)
        return [job for _, _, job in taken[:limit]]

    def put_back(self, job: Job) -> None:
        if job.pool is not None:
            job.pool.put(job) if job.heads else job.pool.discard(job)

    def _job(self, job_id: int) -> Job:
        if job_id not in self._jobs:
            self._jobs[job_id] = Job(job_id)
        return self._jobs[job_id]

    def _assign(self, job: Job) -> None:
        if job.pool is not None:
            job.pool.discard(job)
        crews = self._crews.get(job.app, ())
        offers = tuple(
            (crew, crew.threaded[job.name]) for crew in crews if job.name in crew.threaded
        )
        if job.paused or not offers:
            job.pool = None
            return
        if offers not in self._pools:
            self._pools[offers] = Pool(offers)
        job.pool = self._pools[offers]
        self.put_back(job)
